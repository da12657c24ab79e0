// All that is known of a running workflow, and a plan for the rest of it.
#pragma once

#include <vector>

#include "agents/planning/workflow/copies.hpp"
#include "agents/planning/workflow/progress.hpp"

namespace souk::planning {

struct Scene {
  explicit Scene(const Graph& dag) : graph(&dag), estimates(dag), copies(dag.files()), progress(dag) {
    for (FileIndex file = 0; file < dag.files(); ++file) {
      if (dag.file(file).holder == none) continue;
      copies.gain(file, dag.file(file).holder);
      progress.set_available(file, true);
    }
  }

  Seconds run_time(TaskIndex task, NodeIndex node) const {
    return estimates.seconds(task) / fleet[node].speed;
  }
  Fetch fetch(TaskIndex task, NodeIndex node) const {
    return copies.estimate({graph->inputs(task), node, now}, *fleet.clusters, estimates);
  }

  const Graph* graph;
  Fleet fleet;
  Estimates estimates;
  Copies copies;
  Progress progress;
  Seconds now = 0;
};

struct Plan {
  /// By task; none where no node fits.
  std::vector<NodeIndex> nodes;
  /// By task. On each node the most urgent ready task goes first.
  std::vector<double> urgency;
  /// The seconds that a task must gain for each second that it keeps a link between clusters busy.
  double toll = 1;
};

}  // namespace souk::planning
