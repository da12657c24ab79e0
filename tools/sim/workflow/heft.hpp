// HEFT (Topcuoglu, Hariri and Wu, 2002): tasks in order of upward rank, each to the processor where it
// finishes earliest, inserted into an idle slot where one is long enough.
#pragma once

#include <vector>

#include "agents/planning/workflow/testbed.hpp"

namespace souk::sim {

struct HeftProblem {
  /// By task and processor.
  std::vector<std::vector<planning::Seconds>> costs;
  /// Bytes a second, by two different processors.
  std::vector<std::vector<double>> rates;
};

struct HeftSchedule {
  std::vector<planning::Run> runs;
  /// By task, its place among those of its processor.
  std::vector<std::uint32_t> turns;
};

/// The workflow's inputs count as the outputs of an entry task that takes no time on their holder.
HeftSchedule plan_heft(const planning::Graph& graph, const HeftProblem& problem);

}  // namespace souk::sim
