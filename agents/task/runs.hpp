// The processes of one task agent: it starts, pauses and stops them here, and collects what they write.
#pragma once

#include <functional>
#include <map>

#include "agents/protocol/market_protocol.hpp"
#include "agents/task/outbox.hpp"
#include "agents/task/preparations.hpp"

namespace souk {

struct GuestLegacy;

class Runs {
 public:
  Runs(Grant& grant, Outbox& outbox) : grant_(grant), outbox_(outbox) {}

  /// The process service or, for a user's agent, its job's host on this node.
  Address runner(const Context& context) const;

  /// Without a workspace, it runs in place or in an empty directory.
  void start(Context& context, TaskIndex task, Preparations::Workspace workspace);
  /// Resumes or pauses tasks until `wanted` run. Returns how many more would have to start.
  std::uint32_t run_at_most(Context& context, std::uint32_t wanted);
  /// In-place tasks run until then.
  void extend_lease(Context& context, Instant lease_end);
  void strand_all(Context& context);

  /// Asks each to end, which a checkpointing task does with a checkpoint.
  void stop_all(Context& context);
  /// Stops the newest that is paused or, if none is and more than `spared` run, the newest of those.
  void evict_one(Context& context, std::uint32_t spared);
  /// Kills those whose result is no longer wanted.
  void abandon_if(Context& context, const std::function<bool(TaskIndex)>& unwanted);

  void on(Context& context, ProcessOutput output);
  void on(Context& context, ProcessEnded ended);
  void on(Context& context, CheckpointData piece);
  void on(Context& context, Harvested harvest);
  void on(Context& context, GuestLegacy legacy);
  /// Asks home again for the checkpoints that are still on their way.
  void fetch_checkpoints(Context& context, bool only_if_stalled);
  /// Tasks that have ended with a checkpoint since the last call.
  RangeSet take_checkpointed() { return std::exchange(checkpointed_, {}); }

  void count_into(Claim& claim) const;
  std::map<TaskIndex, WallTime> started() const;
  /// Those that have been paused from then until now.
  RangeSet paused_since(Instant time) const;
  /// Whether each has been paused for longer than it has run, and than `least`.
  bool have_all_waited_more_than_run(Instant now, Duration least) const;
  Duration least_progress(Instant now) const;
  std::size_t size() const { return runs_.size(); }
  bool is_empty() const { return runs_.empty(); }
  bool are_all_ending() const;
  /// Ended, with output that home has yet to take.
  std::size_t draining() const;

 private:
  enum class Pace { running, paused, stranded };
  struct Run {
    TaskIndex task = 0;
    WallTime started;
    Pace pace = Pace::running;
    bool stopping = false;
    bool abandoned = false;
    PerStream<std::uint64_t> received;
    CheckpointPlace missing;
    bool fetch_progressed = true;
    std::optional<ProcessResult> result;
    /// Its run time up to its last change of pace.
    Duration progress{};
    Instant paced_at;
    Instant paused_at = never;
    /// Zero if it has none, or no longer.
    std::uint64_t workspace = 0;
    bool is_harvesting = false;
    Harvested harvest;
    /// These two are for a user's agent.
    std::optional<Roaming> roaming;
    WrittenFiles written;

    Duration progress_at(Instant now) const {
      return progress + (pace == Pace::running ? now - paced_at : 0s);
    }
  };
  using Entry = std::map<std::uint64_t, Run>::iterator;

  StartProcess order_for(const Context& context, TaskIndex task, const TaskPast& past) const;
  TaskPast past_of(TaskIndex task) const;
  void set_pace(Context& context, std::uint64_t number, Run& run, Pace pace) const;
  void stop(Context& context, std::uint64_t number, Run& run) const;
  void add_piece(Run& run, Stream stream, Bytes data, std::optional<std::uint64_t> number);
  /// Returns true once it is done with its workspace.
  bool leave_workspace(Context& context, Run& run) const;
  void finish_if_whole(Context& context, Entry entry);
  FilledTask filled(TaskIndex task) const;
  void fetch(Context& context, const Run& run) const;

  Grant& grant_;
  Outbox& outbox_;
  std::map<std::uint64_t, Run> runs_;
  std::uint64_t last_run_ = 0;
  Instant lease_end_;
  RangeSet checkpointed_;
};

}  // namespace souk
