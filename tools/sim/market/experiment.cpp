#include "tools/sim/market/experiment.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "tools/sim/market/market_policy.hpp"
#include "tools/sim/market/queue_policy.hpp"

namespace souk::sim {
namespace {

std::unique_ptr<Policy> make_policy(PolicyKind kind, FlowGrid& grid, const Scenario& scenario) {
  if (kind == PolicyKind::market) return std::make_unique<MarketPolicy>(grid, scenario);
  if (kind == PolicyKind::round_robin) return std::make_unique<AuctionPolicy>(grid, scenario);
  const auto order = kind == PolicyKind::fcfs ? &Submission::arrival : &Submission::deadline;
  return std::make_unique<QueuePolicy>(grid, order, kind == PolicyKind::edf);
}

/// When each job ends.
std::vector<double> play(const Scenario& scenario, FlowGrid& grid, Policy& policy) {
  std::vector<double> ends(scenario.jobs.size());
  std::size_t arrived = 0;
  for (std::size_t ended = 0; ended < ends.size();) {
    const auto node = std::ranges::min_element(grid.nodes(), {}, &FlowNode::next_end);
    const double arrival = arrived < ends.size() ? scenario.jobs[arrived].arrival : no_time;
    grid.set_time(std::min({node->next_end, arrival, policy.next_review()}));
    if (grid.now() == no_time) throw std::logic_error("the policy has left jobs without cores");
    if (grid.now() == node->next_end) {
      const auto index = static_cast<std::size_t>(node - grid.nodes().begin());
      FlowJob& job = grid.end_tasks(index);
      ends[job.index] = grid.now();
      ended += job.unfinished == 0 ? 1 : 0;
      policy.on_tasks_ended(job, index);
    } else if (grid.now() == arrival) {
      policy.on_arrival(grid.admit(arrived++));
    } else {
      policy.on_review();
    }
  }
  return ends;
}

}  // namespace

MarketFigures run_scenario(const Scenario& scenario, PolicyKind kind) {
  FlowGrid grid(scenario);
  const std::vector<double> ends = play(scenario, grid, *make_policy(kind, grid, scenario));
  const auto jobs = static_cast<double>(ends.size());
  MarketFigures figures;
  std::array<double, all_classes.size()> jobs_by_class{};
  for (std::size_t index = 0; index < ends.size(); ++index) {
    const Submission& job = scenario.jobs[index];
    const auto rank = static_cast<std::size_t>(scenario.classes[job.account]);
    const double missed = ends[index] > job.deadline ? 1 : 0;
    ++jobs_by_class[rank];
    figures.missed_share_by_class[rank] += missed;
    figures.missed_share += missed;
    figures.slowdown_mean += (ends[index] - job.arrival) / scenario.run_times[index] / jobs;
    figures.utilisation += job.tasks * scenario.run_times[index];
  }
  figures.missed_share /= jobs;
  for (std::size_t rank = 0; rank < jobs_by_class.size(); ++rank)
    figures.missed_share_by_class[rank] /= std::max(jobs_by_class[rank], 1.0);
  figures.utilisation /= scenario.capacity() * grid.now();
  return figures;
}

}  // namespace souk::sim
