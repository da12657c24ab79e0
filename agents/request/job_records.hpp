// What a request agent keeps on disk: a small state, and records beside it for all that grows with the job.
#pragma once

#include <map>
#include <vector>

#include "agents/job/expectation.hpp"
#include "agents/job/task_result.hpp"
#include "agents/protocol/grant_protocol.hpp"
#include "market/ledger.hpp"
#include "platform/container/context.hpp"

namespace souk {

namespace job_tables {
inline constexpr Table spec{first_agent_table};
/// By the index of a page's last line.
inline constexpr Table lines{first_agent_table + 1};
/// By epoch.
inline constexpr Table postings{first_agent_table + 2};
/// By task, for unfinished tasks that have run before.
inline constexpr Table histories{first_agent_table + 3};
inline constexpr Table results{first_agent_table + 4};
/// By task, epoch, stream and the offset at which the piece ends.
inline constexpr Table output{first_agent_table + 5};
/// One record, from a restore until every node has said that it has no later copy of the job.
inline constexpr Table restored{first_agent_table + 6};
/// One record: the manifest of the staged inputs.
inline constexpr Table inputs{first_agent_table + 7};
/// Pages of a workflow's steps, and of which tasks each task reads from.
inline constexpr Table steps{first_agent_table + 8};
inline constexpr Table reads{first_agent_table + 9};

}  // namespace job_tables

struct Spending {
  /// By the account that is paid.
  Charges charges;
  /// The totals up to which the job last asked to be covered, and is.
  Credits wanted;
  Credits cover;
  /// Of the latest statement.
  std::uint64_t serial = 0;
  /// What a fixed bid has come to so far, less what was charged.
  double bid_unspent = 0;
  Funding funding = Funding::sound;
  SOUK_FIELDS(charges, wanted, cover, serial, bid_unspent, funding)
};

struct JobState {
  static constexpr std::uint32_t state_version = 1;

  std::string name;
  std::string account;
  /// Where it last ran.
  NodeId home{};
  WallTime submitted;
  std::optional<WallTime> finished;
  bool cancelled = false;
  std::uint64_t total = 0;
  std::uint64_t running = 0;
  std::uint64_t done = 0;
  std::uint64_t failed = 0;
  std::vector<FailureGroup> failures;
  /// Of the latest tasks, at speed 1.
  Duration mean_run_time{};
  /// Goes up with each `souk retry`. Only successes carry over from an earlier round.
  std::uint32_t round = 0;
  /// No task from here on has been queued in this round.
  TaskIndex frontier = 0;
  RangeSet requeued;
  /// Tasks with one loss left, which take that last chance one at a time so that none dies for another.
  RangeSet held_back;
  /// Tasks whose results are in and whose output files are being written.
  RangeSet exporting;
  /// A task below this may have brought a node down without having been seen to start.
  TaskIndex suspect_below = 0;
  Epoch next_epoch = 0;
  std::uint64_t longest_line = 0;
  Spending spending;
  /// From the account's history, and of the tasks that have succeeded.
  Prediction prior;
  RunTally run_times;
  std::optional<Expectation> expectation;
  /// Of any task, and the mean over the nodes that run some.
  WallTime latest_start;
  double speed_of_nodes = 1;
  /// By position among the jobs that it is to run after. If one has not succeeded, `doom` says so, for every
  /// task without a result.
  RangeSet predecessors_done;
  std::string doom;
  /// Whether the home writes staged outputs into the job's directory, where otherwise a client fetches them.
  bool delivers = false;
  /// Until the job's content has followed it here.
  std::optional<NodeId> former_home;
  /// Of `running`.
  std::uint64_t paused = 0;
  SOUK_FIELDS(name, account, home, submitted, finished, cancelled, total, running, done, failed, failures,
              mean_run_time, round, frontier, requeued, held_back, exporting, suspect_below, next_epoch,
              longest_line, spending, prior, run_times, expectation, latest_start, speed_of_nodes,
              predecessors_done, doom, delivers, former_home, paused)
};

/// Home's record of one task agent.
struct Posting {
  Epoch epoch = 0;
  NodeId node{};
  std::uint32_t moves = 0;
  std::uint32_t slots = 0;
  Duration lease{};
  RangeSet tasks;
  /// Scratch tasks that were granted again, and that this agent may still finish first.
  RangeSet contested;
  std::map<TaskIndex, WallTime> running;
  std::uint64_t reports = 0;
  bool parked = false;
  /// Silent for longer than its lease when last looked at.
  bool lapsed = false;
  /// Some of its output found no room, so none of its results can be whole.
  bool discarding = false;
  /// These two are as in the Place.
  double speed = 1;
  double floor = 0;
  /// These two are as last reported from this node.
  Bill billed;
  Duration progress{};
  /// As in the Grant.
  std::optional<std::uint64_t> max_running;
  /// Of each task, in a workflow.
  std::optional<std::uint32_t> cpus;
  /// These two are as last reported.
  RangeSet paused;
  bool owner_first = false;
  SOUK_FIELDS(epoch, node, moves, slots, lease, tasks, contested, running, reports, parked, lapsed,
              discarding, speed, floor, billed, progress, max_running, cpus, paused, owner_first)
};

/// The first `sizes` bytes of what one grant sent home for a task.
struct Segment {
  Epoch epoch = 0;
  PerStream<std::uint64_t> sizes;
  SOUK_FIELDS(epoch, sizes)
};

/// An attempt's output: a segment for each grant that it ran under, and then the tails.
struct Output {
  std::vector<Segment> segments;
  PerStream<Bytes> tails;
  SOUK_FIELDS(segments, tails)

  void extend(const Segment& segment) {
    if (!segments.empty() && segments.back().epoch == segment.epoch) segments.pop_back();
    segments.push_back(segment);
  }
};

struct History {
  /// Those that have ended, however that was.
  std::uint32_t attempts = 0;
  std::uint32_t failures = 0;
  std::uint32_t losses = 0;
  /// These three lead up to the latest checkpoint.
  CheckpointPlace checkpoint;
  Output output;
  Usage usage;
  SOUK_FIELDS(attempts, failures, losses, checkpoint, output, usage)
};

struct ResultRecord {
  TaskResult result;
  Output output;
  std::uint32_t round = 0;
  bool exporting = false;
  /// Its staged outputs: those that other tasks read, which stay on its node, and those that come home.
  Manifest intermediates;
  Manifest files;
  bool is_delivered = false;
  SOUK_FIELDS(result, output, round, exporting, intermediates, files, is_delivered)
};

/// The keys of the pieces that hold those bytes of a stream.
inline KeyRange output_keys(const Records& records, TaskIndex task, Epoch epoch, Stream stream, Range bytes) {
  const auto part = static_cast<std::uint64_t>(stream);
  return {records.key(job_tables::output, {task, epoch, part, bytes.begin + 1}),
          records.key(job_tables::output, {task, epoch, part, bytes.end}) + '\0'};
}

/// Appends those bytes of a stream to `into`, as far as they are stored and until about `enough` are added.
void read_output(const Records& records, TaskIndex task, Epoch epoch, Stream stream, Range bytes,
                 std::size_t enough, Bytes& into);

/// Sent by a request agent to itself, to learn when what it has written is on disk.
struct Committed {
  /// The posting that this lets leave, if any.
  std::optional<Epoch> departure;
  SOUK_MESSAGE(Committed, departure)
};

}  // namespace souk
