#include "agents/planning/workflow/dispatcher.hpp"

#include <algorithm>

namespace souk::planning {
namespace {

/// For seating tasks, and again for sending them: a few milliseconds of work.
constexpr std::uint64_t effort_at_once = 30'000;

}  // namespace

Dispatcher::Dispatcher(const Graph& graph)
    : scene_(graph), seats_(graph.tasks()), kinds_(graph.kinds()), next_to_reseat_(graph.tasks()) {}

std::vector<std::uint32_t> Dispatcher::wanted_kinds() const {
  std::vector<std::uint32_t> wanted;
  for (std::uint32_t index = 0; index < kinds_.size(); ++index) {
    if (tasks_wanting(index) > 0) wanted.push_back(index);
  }
  return wanted;
}

std::uint64_t Dispatcher::tasks_wanting(std::uint32_t kind) const {
  const Kind& tasks = kinds_[kind];
  const std::uint64_t limit = graph().limit(kind);
  return tasks.out < limit ? std::min<std::uint64_t>(tasks.queued + tasks.line.size(), limit - tasks.out) : 0;
}

void Dispatcher::follow(std::shared_ptr<const Plan> plan) {
  plan_ = std::move(plan);
  next_to_reseat_ = 0;
}

void Dispatcher::set_worker(NodeIndex node, const Worker& worker) {
  make_room_for(node);
  for (std::uint32_t kind = 0; kind < kinds_.size(); ++kind) {
    kinds_[kind].workers += int{worker.takes(kind)} - int{scene_.fleet[node].takes(kind)};
    if (!kinds_[kind].line.empty()) moving_lines_.insert(kind);
  }
  scene_.fleet.workers[node] = worker;
  const auto is_refused = [&](std::uint32_t kind) { return !worker.takes(kind); };
  for (TaskIndex task = none; (task = desks_[node].queue.ends(is_refused).first) != none;) {
    unseat(task);
    scene_.progress.recheck(task);
  }
  touch(node);
  rank(node);
}

void Dispatcher::set_clusters(Clusters clusters) {
  scene_.fleet.clusters = std::make_shared<Clusters>(std::move(clusters));
  for (NodeIndex node = 0; node < desks_.size(); ++node) touch(node);
}

bool Dispatcher::done(TaskIndex task, NodeIndex node, Seconds took, std::span<const FileSize> outputs) {
  if (!scene_.progress.is_open(task)) return false;
  make_room_for(node);
  if (node_of(task) != node) handed_back(task);
  for (const FileIndex file : graph().inputs(task)) copy_gained(file, node);
  for (const FileIndex file : graph().outputs(task)) copy_gained(file, node);
  unseat(task);
  scene_.progress.finish(task);
  return scene_.estimates.learn(task, took * scene_.fleet[node].speed, outputs);
}

std::vector<TaskIndex> Dispatcher::failed(TaskIndex task) {
  std::vector<TaskIndex> dependents = scene_.progress.give_up(task);
  std::erase_if(dependents, [&](TaskIndex dependent) { return graph().is_barrier(dependent); });
  const auto drop = [&](TaskIndex ended) {
    handed_back(ended);
    unseat(ended);
  };
  drop(task);
  std::ranges::for_each(dependents, drop);
  return dependents;
}

void Dispatcher::handed_back(TaskIndex task) {
  const NodeIndex node = node_of(task);
  if (node == none) return;
  for (const FileIndex input : graph().inputs(task))
    if (!scene_.copies.is_at(input, node)) scene_.copies.lose(input, node);
  unseat(task);
  scene_.progress.recheck(task);
}

void Dispatcher::already_done(TaskIndex task) {
  unseat(task);
  scene_.progress.finish(task);
}

void Dispatcher::already_out(TaskIndex task, NodeIndex node) {
  if (!scene_.progress.is_open(task) || node_of(task) == node) return;
  make_room_for(node);
  handed_back(task);
  seat_out(task, node);
  desks_[node].has_made_progress = true;
  touch(node);
}

void Dispatcher::copy_gained(FileIndex file, NodeIndex node) {
  ++effort_;
  if (!scene_.copies.gain(file, node)) return;
  scene_.progress.set_available(file, true);
  const ClusterIndex cluster = scene_.fleet.cluster(node);
  const auto first = waiting_for_files_.lower_bound({file, cluster, 0});
  const auto last = waiting_for_files_.lower_bound({file, cluster, none});
  for (auto waiter = first; waiter != last; ++waiter) touch(std::get<2>(*waiter));
  waiting_for_files_.erase(first, last);
}

void Dispatcher::copy_lost(FileIndex file, NodeIndex node) {
  scene_.copies.lose(file, node);
  scene_.progress.set_available(file, scene_.copies.holder(file) != none);
}

Orders Dispatcher::dispatch(Seconds now) {
  scene_.now = now;
  orders_.reopened = scene_.progress.reopen_for_lost_files();
  effort_limit_ = effort_ + effort_at_once;
  seat_the_ready();
  const bool is_seated = has_effort_left();
  while (!reviews_.empty() && reviews_.begin()->first <= now) {
    desks_[reviews_.begin()->second].review_at = forever;
    touch(reviews_.begin()->second);
    reviews_.erase(reviews_.begin());
  }

  // Nodes serve themselves before any takes from another.
  effort_limit_ = effort_ + effort_at_once;
  std::size_t fed = 0;
  while (fed < changed_.size() && has_effort_left()) feed(changed_[fed++]);
  for (effort_limit_ = effort_ + effort_at_once; fed > 0; --fed) {
    const NodeIndex node = changed_.front();
    changed_.pop_front();
    balance(node);
    desks_[node].has_changed = false;
    if (!has_effort_left()) touch(node);
  }

  for (const Batch& batch : orders_.batches) desks_[batch.node].batch = none;
  if (!reviews_.empty()) orders_.review_at = reviews_.begin()->first;
  if (!is_seated || !changed_.empty()) orders_.review_at = now;
  return std::exchange(orders_, {});
}

}  // namespace souk::planning
