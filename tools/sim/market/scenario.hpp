// The grid, accounts and deadlines that the market experiment makes of a log.
#pragma once

#include <vector>

#include "market/standing.hpp"
#include "tools/sim/market/trace.hpp"

namespace souk::sim {

/// An array of one-core tasks, as a scheduler sees it. Times are in seconds.
struct Submission {
  double arrival = 0;
  double deadline = 0;
  std::uint32_t tasks = 1;
  std::uint32_t account = 0;
  JobTraits traits;
};

struct Scenario {
  std::uint32_t node_cores = 1;
  /// Of each node.
  std::vector<double> speeds;
  std::vector<AccountClass> classes;
  /// In order of arrival.
  std::vector<Submission> jobs;
  /// Of each job's tasks, at speed 1.
  std::vector<double> run_times;

  double cores() const { return static_cast<double>(node_cores * speeds.size()); }
  /// The seconds of work that the grid can do in a second.
  double capacity() const;
};

/// Leaves out the jobs that did not run.
Scenario make_scenario(const Trace& trace, std::uint64_t seed);

}  // namespace souk::sim
