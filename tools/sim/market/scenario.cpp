#include "tools/sim/market/scenario.hpp"

#include <algorithm>
#include <numeric>

#include "tools/sim/market/replay.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::sim {
namespace {

constexpr std::uint32_t nodes = 16;
constexpr double load = 0.9;
constexpr double least_slack = 2;
constexpr double most_slack = 10;

/// A fifth are high and a fifth low.
std::vector<AccountClass> draw_classes(std::size_t accounts, Random& random) {
  std::vector<AccountClass> classes(accounts, AccountClass::normal);
  const std::size_t fifth = (accounts + 2) / 5;
  std::fill_n(classes.begin(), fifth, AccountClass::high);
  std::fill_n(classes.rbegin(), fifth, AccountClass::low);
  for (std::size_t left = accounts; left > 1; --left)
    std::swap(classes[left - 1], classes[random.below(left)]);
  return classes;
}

}  // namespace

double Scenario::capacity() const { return node_cores * std::accumulate(speeds.begin(), speeds.end(), 0.0); }

Scenario make_scenario(const Trace& trace, std::uint64_t seed) {
  Random random(seed);
  Scenario scenario{.classes = draw_classes(trace.users, random)};
  std::uint32_t processors = trace.processors;
  double work = 0;
  for (const std::size_t index : submission_order(trace)) {
    const TraceJob& job = trace.jobs[index];
    if (job.run_time <= 0 || job.processors == 0) continue;
    scenario.jobs.push_back({job.submitted, 0, job.processors, job.user, job.traits()});
    scenario.run_times.push_back(job.run_time);
    processors = std::max(processors, job.processors);
    work += job.run_time * job.processors;
  }
  if (scenario.jobs.empty()) return scenario;
  scenario.node_cores = (processors - 1) / nodes + 1;
  for (std::uint32_t node = 0; node < nodes; ++node) scenario.speeds.push_back(1 + node / (nodes - 1.0));
  const double first = scenario.jobs.front().arrival;
  const double span = scenario.jobs.back().arrival - first;
  const double stretch = span > 0 ? work / (load * scenario.capacity()) / span : 0;
  for (std::size_t index = 0; index < scenario.jobs.size(); ++index) {
    Submission& job = scenario.jobs[index];
    job.arrival = (job.arrival - first) * stretch;
    job.deadline = job.arrival +
                   scenario.run_times[index] * (least_slack + (most_slack - least_slack) * random.fraction());
  }
  return scenario;
}

}  // namespace souk::sim
