// Watches every process and every commit of a trial, and throws Breach when a promise is broken.
#pragma once

#include <set>

#include "agents/request/job_records.hpp"
#include "tools/sim/faults/site.hpp"
#include "tools/sim/faults/workload.hpp"

namespace souk::sim {

class BrokenPromise : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!holds) throw BrokenPromise(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// A job as one disk has it.
struct StoredJob {
  JobId id;
  JobState state;
  VirtualHost* home = nullptr;
  const PlannedJob* plan = nullptr;
};

class Auditor {
 public:
  Auditor(Site& site, const std::deque<PlannedJob>& jobs);

  std::vector<StoredJob> stored_jobs();
  /// To be called now and then, once faults have been over for a while.
  void check_for_idle_cores();
  bool has_processes() const { return !runs_.empty(); }
  std::uint64_t starts_of(const TaskName& task) const {
    return starts_.contains(task) ? starts_.at(task) : 0;
  }

 private:
  struct Run {
    TaskName task;
    NodeId node{};
    std::uint64_t serial = 0;
    bool paused = false;
  };
  using RunKey = std::pair<Address, std::uint64_t>;

  void observe(const RunFacts& facts, RunEvent event);
  void check_start(const RunFacts& facts, const Run& run);
  void check_alone(const Run& run) const;
  void check_commit(VirtualHost& host, const std::vector<Write>& batch);
  void check_result(VirtualHost& host, const JobId& id, TaskIndex index, const Bytes& stored);
  void check_delivery(const PlannedJob& job, std::uint64_t task, const ResultRecord& record);
  bool has_waiting_task(const StoredJob& job) const;

  Site& site_;
  const std::deque<PlannedJob>& jobs_;
  std::uint64_t serial_ = 0;
  std::map<RunKey, Run> runs_;
  std::map<TaskName, std::uint64_t> starts_;
  std::map<TaskName, std::uint64_t> latest_run_;
  /// A digest of each accepted result, by task and round.
  std::map<std::pair<TaskName, std::uint32_t>, std::uint64_t> accepted_;
  std::set<TaskName> succeeded_;
  std::map<NodeId, WorldTime> idle_since_;
};

}  // namespace souk::sim
