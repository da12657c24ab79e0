// Brings finished tasks' staged outputs to the job's home and, if that sees it, into the job's directory.
#pragma once

#include "agents/request/job_files.hpp"

namespace souk {

class Homecoming {
 public:
  struct Arrival {
    TaskIndex task = 0;
    /// It has failed if its files could not be written.
    ResultRecord record;
    /// Its files went down with the node that had them, so it must run again.
    bool is_lost = false;
  };

  Homecoming(const JobState& state, const Steps& steps, const JobFiles& files)
      : state_(state), steps_(steps), files_(files) {}

  void add(TaskIndex task, ResultRecord record, Duration lease);
  void settle(Context& context);
  std::optional<Arrival> on(Context& context, const Obtained& answer);
  std::optional<Arrival> on(Context& context, const Delivered& answer);
  std::size_t size() const { return pending_.size(); }

 private:
  struct Pending {
    ResultRecord record;
    Duration lease{};
    Instant silent_since = never;
  };
  using Entry = std::map<TaskIndex, Pending>::iterator;

  void tell_maker(Context& context, const Pending& pending);
  Entry find(const Context& context, std::uint64_t token);
  Arrival finish(Context& context, Entry entry, bool is_lost);

  const JobState& state_;
  const Steps& steps_;
  const JobFiles& files_;
  std::map<TaskIndex, Pending> pending_;
  std::multimap<Instant, TaskIndex> due_;
  /// The nodes that have been told since the last round of notices that their files are being fetched.
  std::set<NodeId> told_;
  Instant tell_at_;
  /// How many of the pending have each.
  std::map<Blob, std::uint32_t> awaited_;
};

}  // namespace souk
