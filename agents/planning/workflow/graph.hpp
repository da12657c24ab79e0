// A DAG whose edges can be followed both ways.
#pragma once

#include <span>
#include <vector>

#include "agents/planning/workflow/terms.hpp"

namespace souk::planning {

class Graph {
 public:
  explicit Graph(Dag dag);

  std::uint32_t tasks() const { return dag_.tasks.size(); }
  std::uint32_t files() const { return dag_.files.size(); }
  std::uint32_t kinds() const { return dag_.limits.size(); }
  std::uint32_t steps() const { return steps_; }
  /// Tasks and edges together.
  std::uint64_t size() const { return tasks() + inputs_.size() + outputs_.size() + followers_.size(); }

  const DagTask& task(TaskIndex task) const { return dag_.tasks[task]; }
  const DagFile& file(FileIndex file) const { return dag_.files[file]; }
  std::uint32_t limit(std::uint32_t kind) const { return dag_.limits[kind] == 0 ? none : dag_.limits[kind]; }
  bool is_barrier(TaskIndex task) const { return dag_.tasks[task].cores == 0; }

  std::span<const FileIndex> inputs(TaskIndex task) const { return inputs_[task]; }
  std::span<const FileIndex> outputs(TaskIndex task) const { return outputs_[task]; }
  /// The tasks that have it among their plain needs.
  std::span<const TaskIndex> followers(TaskIndex task) const { return followers_[task]; }

  /// Calls `visit(other task, file or none)` for each edge that ends at the task.
  template <class Visit>
  void each_before(TaskIndex task, Visit visit) const {
    for (const TaskIndex need : dag_.tasks[task].needs) visit(need, none);
    for (const FileIndex input : inputs(task))
      if (file(input).producer != none) visit(file(input).producer, input);
  }
  /// The same for each edge that starts there.
  template <class Visit>
  void each_after(TaskIndex task, Visit visit) const {
    for (const TaskIndex follower : followers(task)) visit(follower, none);
    for (const FileIndex output : outputs(task))
      for (const TaskIndex consumer : file(output).consumers) visit(consumer, output);
  }

 private:
  /// A list for each task, all in one array.
  class Lists {
   public:
    /// `each_pair(add)` must call `add(task, item)` for each item, and is run twice.
    template <class Pairs>
    void fill(std::uint32_t tasks, Pairs each_pair);
    std::size_t size() const { return items_.size(); }
    std::span<const std::uint32_t> operator[](TaskIndex task) const {
      return {items_.data() + starts_[task], items_.data() + starts_[task + 1]};
    }

   private:
    std::vector<std::uint32_t> starts_;
    std::vector<std::uint32_t> items_;
  };

  Dag dag_;
  Lists inputs_;
  Lists outputs_;
  Lists followers_;
  std::uint32_t steps_ = 0;
};

}  // namespace souk::planning
