#include "tools/sim/market/queue_policy.hpp"

#include <algorithm>
#include <numeric>

namespace souk::sim {

QueuePolicy::QueuePolicy(FlowGrid& grid, double Submission::*order, bool pauses)
    : grid_(grid), order_(order), pauses_(pauses), margins_(grid.nodes().size()) {
  for (std::size_t node = 0; node < margins_.size(); ++node) allot(node);
}

void QueuePolicy::on_arrival(FlowJob& job) {
  queue_.insert(place_of(job));
  start_queued();
}

void QueuePolicy::on_tasks_ended(FlowJob& /*job*/, std::size_t node) {
  allot(node);
  start_queued();
}

void QueuePolicy::allot(std::size_t node) {
  const std::vector<Seat*>& seats = grid_.nodes()[node].seats;
  std::vector<std::size_t> order(seats.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return place_of(*seats[index]->job); });
  std::vector<double> cores(seats.size());
  double left = grid_.node_cores();
  for (const std::size_t index : order) {
    if (left == 0) break;
    cores[index] = std::min<double>(left, seats[index]->tasks);
    left -= cores[index];
    margins_[node] = {place_of(*seats[index]->job), cores[index]};
  }
  if (left > 0) margins_[node] = {{no_time, 0}, left};
  grid_.allot(node, cores);
}

void QueuePolicy::start_queued() {
  std::vector<std::size_t> nodes(margins_.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  while (!queue_.empty()) {
    const std::size_t node = std::ranges::max(nodes, {}, [&](std::size_t index) {
      return std::pair(margins_[index].holder, grid_.nodes()[index].speed);
    });
    const Place holder = margins_[node].holder;
    if (holder.first != no_time && (!pauses_ || holder <= *queue_.begin())) return;
    FlowJob& job = grid_.job(queue_.begin()->second);
    grid_.start(job, node, std::min(job.queued, static_cast<std::uint32_t>(margins_[node].cores)));
    if (job.queued == 0) queue_.erase(queue_.begin());
    allot(node);
  }
}

}  // namespace souk::sim
