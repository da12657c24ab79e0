#include "market/prospect.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace souk {
namespace {

constexpr double tolerance = 1e-9;

double tasks_in(double cores, const NodeView& node) {
  return std::floor(std::max(cores, 0.0) / node.task_cores + tolerance);
}

}  // namespace

double cores_won(double bid, double demand, const NodeView& node) {
  const Rivals& rivals = node.rivals;
  const double unwanted = std::max(0.0, node.cores - rivals.demand);
  // Zero bids share equally, and any other beats them.
  const double share = bid + rivals.rate > 0 ? bid / (bid + rivals.rate) : 0.5;
  const double cores = std::min(demand, std::max(unwanted, share * node.cores));
  return node.floor > 0 ? std::min(cores, bid / node.floor) : cores;
}

Prospect::Prospect(const JobView& job, std::span<const NodeView> nodes)
    : job_(job), nodes_(nodes), queued_task_(job.task) {
  Duration furthest{};
  for (const NodeView& node : nodes) {
    demands_.push_back(static_cast<double>(node.started));
    if (node.started > 0) furthest = std::max(furthest, node.progress);
  }
  // Until a task has ended, those that run are the best evidence of how long the others will take.
  if (job.task.basis != Basis::own_tasks) queued_task_ = job.task.after(furthest);
  is_guess_ = (job.queued > 0 ? queued_task_ : job.task.after(furthest)).basis == Basis::guess;
  if (job.queued > 0) place_queued();
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const NodeView& node = nodes[index];
    demands_[index] = std::min(demands_[index], tasks_in(node.cores, node)) * node.task_cores;
    all_demand_ += demands_[index];
  }
}

/// Counts in tasks. Free cores are filled first, and the rest goes round the nodes.
void Prospect::place_queued() {
  const double started = std::accumulate(demands_.begin(), demands_.end(), 0.0);
  double left = std::min(static_cast<double>(job_.queued), static_cast<double>(job_.max_running) - started);
  std::vector<std::pair<NodeRank, std::size_t>> order;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const NodeView& node = nodes_[index];
    order.emplace_back(rank_node(job_.aim, queued_task_, node, demands_[index] * node.task_cores), index);
  }
  std::ranges::sort(order);
  const auto place = [&](std::size_t index, double cores, double most) {
    const double tasks = std::min({left, most, tasks_in(cores, nodes_[index]) - demands_[index]});
    if (tasks <= 0) return false;
    demands_[index] += tasks;
    left -= tasks;
    return true;
  };
  for (const auto& [rank, index] : order)
    place(index, nodes_[index].cores - nodes_[index].rivals.demand, left);
  for (bool has_room = true; has_room && left > 0;) {
    const double each = std::max(1.0, std::floor(left / static_cast<double>(order.size())));
    has_room = false;
    for (const auto& [rank, index] : order) has_room |= place(index, nodes_[index].cores, each);
  }
}

double Prospect::started_work(std::size_t node, Estimate estimate) const {
  const NodeView& view = nodes_[node];
  return static_cast<double>(view.started) *
         in_hours(job_.task.after(view.progress).*estimate - view.progress);
}

double Prospect::work(Estimate estimate) const {
  double hours = static_cast<double>(job_.queued) * task_work(estimate);
  for (std::size_t node = 0; node < nodes_.size(); ++node) hours += started_work(node, estimate);
  return hours;
}

Prospect::Outcome Prospect::outcome(std::span<const double> cores, Estimate estimate) const {
  Outcome outcome;
  double all_pace = 0;
  double all_rate = 0;
  double fastest = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const NodeView& node = nodes_[index];
    const double started = started_work(index, estimate);
    if (cores[index] <= 0) {
      if (started > 0) outcome.hours = std::numeric_limits<double>::infinity();
      continue;
    }
    const double rate = cores[index] * price_of_winning(cores[index], node.cores, node.rivals, node.floor);
    all_pace += pace(index, cores[index]);
    all_rate += rate;
    fastest = std::max(fastest, pace(index, std::min(cores[index], node.task_cores)));
    if (started <= 0) continue;
    const double own_cores = static_cast<double>(node.started) * node.task_cores;
    outcome.hours = std::max(outcome.hours, started / pace(index, std::min(cores[index], own_cores)));
    outcome.cost += rate * started / pace(index, cores[index]);
  }
  if (job_.queued == 0) return outcome;
  if (all_pace <= 0) return {std::numeric_limits<double>::infinity(), outcome.cost};
  outcome.hours = std::max({outcome.hours, work(estimate) / all_pace, task_work(estimate) / fastest});
  outcome.cost += all_rate * static_cast<double>(job_.queued) * task_work(estimate) / all_pace;
  return outcome;
}

}  // namespace souk
