#include "agents/planning/workflow/graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace souk::planning {

template <class Pairs>
void Graph::Lists::fill(std::uint32_t tasks, Pairs each_pair) {
  starts_.assign(tasks + 2, 0);
  each_pair([&](TaskIndex task, std::uint32_t /*item*/) { ++starts_[task + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  items_.resize(starts_.back());
  each_pair([&](TaskIndex task, std::uint32_t item) { items_[starts_[task + 1]++] = item; });
}

Graph::Graph(Dag dag) : dag_(std::move(dag)) {
  for (const DagTask& task : dag_.tasks) {
    steps_ = std::max(steps_, task.step + 1);
    if (task.kind >= dag_.limits.size()) dag_.limits.resize(task.kind + 1);
  }
  inputs_.fill(tasks(), [&](auto add) {
    for (FileIndex index = 0; index < files(); ++index)
      for (const TaskIndex consumer : file(index).consumers) add(consumer, index);
  });
  outputs_.fill(tasks(), [&](auto add) {
    for (FileIndex index = 0; index < files(); ++index)
      if (file(index).producer != none) add(file(index).producer, index);
  });
  followers_.fill(tasks(), [&](auto add) {
    for (TaskIndex index = 0; index < tasks(); ++index)
      for (const TaskIndex need : task(index).needs) add(need, index);
  });
}

}  // namespace souk::planning
