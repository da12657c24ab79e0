// An order in which a DAG's tasks can run.
#pragma once

#include <vector>

#include "agents/planning/workflow/graph.hpp"

namespace souk::sim {

/// Leaves out the tasks that wait on a cycle.
inline std::vector<planning::TaskIndex> topological_order(const planning::Graph& graph) {
  using planning::TaskIndex;
  std::vector<TaskIndex> order;
  std::vector<std::uint32_t> waits(graph.tasks());
  for (TaskIndex task = 0; task < graph.tasks(); ++task) {
    graph.each_before(task, [&](TaskIndex /*earlier*/, planning::FileIndex /*file*/) { ++waits[task]; });
    if (waits[task] == 0) order.push_back(task);
  }
  for (std::size_t read = 0; read < order.size();) {
    graph.each_after(order[read++], [&](TaskIndex later, planning::FileIndex /*file*/) {
      if (--waits[later] == 0) order.push_back(later);
    });
  }
  return order;
}

}  // namespace souk::sim
