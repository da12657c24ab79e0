// Which tasks are ready, which must run again, and which a failure stops.
#pragma once

#include <utility>
#include <vector>

#include "agents/planning/workflow/graph.hpp"

namespace souk::planning {

class Progress {
 public:
  explicit Progress(const Graph& graph);

  /// Neither done nor given up.
  bool is_open(TaskIndex task) const { return tasks_[task].stage == Stage::open; }
  /// Open, with all that it needs.
  bool can_run(TaskIndex task) const { return is_open(task) && tasks_[task].missing == 0; }
  std::uint32_t open_tasks() const { return open_tasks_; }

  void finish(TaskIndex task);
  void reopen(TaskIndex task);
  /// Returns the open tasks that are given up with it, barriers too.
  std::vector<TaskIndex> give_up(TaskIndex task);
  /// Whether the file has a copy anywhere.
  void set_available(FileIndex file, bool is_available);
  /// Reopens and returns the producers of the missing files that open tasks read.
  std::vector<TaskIndex> reopen_for_lost_files();

  void recheck(TaskIndex task) { freed_.push_back(task); }
  /// A task that may have become able to run, or none.
  TaskIndex take_freed();
  /// The tasks that could run until an input was lost.
  std::vector<TaskIndex> take_blocked() { return std::exchange(blocked_, {}); }

 private:
  enum class Stage : std::uint8_t { open, done, given_up };
  struct Task {
    /// Needs that are not done, and inputs without a copy.
    std::uint32_t missing = 0;
    Stage stage = Stage::open;
    /// A plain need stays met when the task runs again.
    bool was_done = false;
  };

  void supply(TaskIndex task);
  bool is_wanted(FileIndex file) const;

  const Graph* graph_;
  std::vector<Task> tasks_;
  std::vector<bool> is_available_;
  std::vector<TaskIndex> freed_;
  std::size_t next_freed_ = 0;
  std::vector<TaskIndex> blocked_;
  std::vector<FileIndex> maybe_lost_;
  std::uint32_t open_tasks_;
};

}  // namespace souk::planning
