#include "tools/sim/market/flow_grid.hpp"

#include <algorithm>
#include <utility>

namespace souk::sim {

FlowGrid::FlowGrid(const Scenario& scenario)
    : scenario_(scenario), jobs_(scenario.jobs.size()), histories_(scenario.classes.size()) {
  for (const double speed : scenario.speeds) nodes_.push_back({.speed = speed});
}

void FlowGrid::advance(std::size_t node) {
  const double work = (now_ - std::exchange(nodes_[node].advanced_to, now_)) * nodes_[node].speed;
  if (work <= 0) return;
  for (Seat* seat : nodes_[node].seats) seat->clock += work * seat->cores / seat->tasks;
}

void FlowGrid::start(FlowJob& job, std::size_t node, std::uint32_t tasks) {
  advance(node);
  Seat& seat = job.seats[node];
  if (seat.tasks == 0) nodes_[node].seats.push_back(&seat);
  if (seat.tasks == 0 || seat.starts.back().first != seat.clock) seat.starts.emplace_back(seat.clock, 0);
  seat.starts.back().second += tasks;
  seat.tasks += tasks;
  job.queued -= tasks;
}

double FlowGrid::end_of(const Seat& seat, const FlowNode& node) const {
  if (seat.cores <= 0) return no_time;
  const double work = seat.starts.front().first + scenario_.run_times[seat.job->index] - seat.clock;
  return node.advanced_to + std::max(work, 0.0) * seat.tasks / (seat.cores * node.speed);
}

void FlowGrid::allot(std::size_t node, const std::vector<double>& cores) {
  advance(node);
  FlowNode& host = nodes_[node];
  host.next_end = no_time;
  for (std::size_t index = 0; index < host.seats.size(); ++index) {
    host.seats[index]->cores = cores[index];
    host.next_end = std::min(host.next_end, end_of(*host.seats[index], host));
  }
}

FlowJob& FlowGrid::admit(std::size_t index) {
  const Submission& submission = scenario_.jobs[index];
  FlowJob& job = jobs_[index];
  job = {index, submission, submission.tasks, submission.tasks,
         histories_[submission.account].predict(submission.traits)};
  job.seats.assign(nodes_.size(), {.job = &job});
  return job;
}

FlowJob& FlowGrid::end_tasks(std::size_t node) {
  advance(node);
  FlowNode& host = nodes_[node];
  const auto due =
      std::ranges::min_element(host.seats, {}, [&](const Seat* seat) { return end_of(*seat, host); });
  Seat& seat = **due;
  FlowJob& job = *seat.job;
  const std::uint32_t tasks = seat.starts.front().second;
  const Duration run_time = from_seconds(scenario_.run_times[job.index]);
  seat.starts.erase(seat.starts.begin());
  seat.tasks -= tasks;
  seat.cores = std::min<double>(seat.cores, seat.tasks);
  if (seat.tasks == 0) host.seats.erase(due);
  job.tally.add(run_time, tasks);
  job.unfinished -= tasks;
  if (job.unfinished > 0) return job;
  histories_[job.submission.account].record(job.submission.traits, run_time);
  job.seats = std::vector<Seat>();
  return job;
}

}  // namespace souk::sim
