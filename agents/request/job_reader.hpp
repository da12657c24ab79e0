// Answers about a job, from what it has committed and from nothing else.
#pragma once

#include "agents/protocol/job_protocol.hpp"
#include "agents/request/steps.hpp"

namespace souk {

class JobReader {
 public:
  JobReader(const Records& records, JobState state, const Steps& steps)
      : records_(records), state_(std::move(state)), steps_(steps), spec_(steps.job()) {}

  const JobState& state() const { return state_; }
  Spec describe() const;
  TaskList list(const ListTasks& question) const;
  /// Throws Error if there is no such task.
  LogPage read(const ReadLogs& question) const;

 private:
  struct Task {
    TaskResult result;
    Output output;
    /// No more output will come.
    bool is_final = false;
  };
  /// The tasks that have ever started, up to `end`.
  struct Page {
    std::map<TaskIndex, Task> tasks;
    TaskIndex end = 0;
  };

  Page read_page(TaskIndex from, TaskIndex until) const;
  /// For a task that neither runs nor has a result.
  TaskResult idle(std::uint32_t attempts = 0, const Usage& usage = {}) const;
  std::vector<TaskCounts> count_by_step() const;
  /// Returns true when all that there is has been read.
  bool read_task(TaskIndex index, const Output& output, const ReadLogs& question, LogPage& page) const;

  Records records_;
  JobState state_;
  const Steps& steps_;
  const JobSpec& spec_;
};

}  // namespace souk
