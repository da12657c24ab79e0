// Runs a workflow on a modelled platform, under Souk's conductor or by HEFT's plan.
#pragma once

#include <vector>

#include "agents/planning/workflow/conductor.hpp"
#include "agents/planning/workflow/testbed.hpp"

namespace souk::sim {

struct Platform {
  std::vector<planning::NodeOffer> nodes;
  planning::Links links;
};

/// Clusters of four one-core nodes with speeds from 1 to 2; 1 Gbit/s inside each, and 50 Mbit/s between them.
Platform default_platform(std::uint32_t clusters = 4);
planning::Conductor conductor_on(const Platform& platform, planning::Dag dag);

planning::Outcome run_partitioned(const planning::Dag& dag, const Platform& platform);
/// Tasks and nodes must have one core each.
planning::Outcome run_heft(const planning::Dag& dag, const Platform& platform);

}  // namespace souk::sim
