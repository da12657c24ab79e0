#include "agents/planning/workflow/testbed.hpp"

#include <algorithm>

namespace souk::planning {

std::vector<TaskIndex> Outcome::tasks_by_start() const {
  std::vector<TaskIndex> tasks;
  for (TaskIndex task = 0; task < runs.size(); ++task)
    if (runs[task].node != none) tasks.push_back(task);
  std::ranges::stable_sort(tasks, {},
                           [&](TaskIndex task) { return std::pair(runs[task].start, runs[task].finish); });
  return tasks;
}

Testbed::Testbed(const Scene& scene, std::vector<std::uint32_t> turns)
    : scene_(&scene),
      copies_(scene.copies),
      is_strict_(!turns.empty()),
      turns_(std::move(turns)),
      missing_(scene.graph->tasks()),
      machines_(scene.fleet.size()),
      now_(scene.now) {
  turns_.resize(scene.graph->tasks());
  outcome_.runs.resize(scene.graph->tasks());
}

void Testbed::grant(TaskIndex task, NodeIndex node) {
  outcome_.runs[task].node = node;
  if (!is_strict_) turns_[task] = machines_[node].granted++;
  missing_[task] = 1;
  for (const FileIndex input : scene_->graph->inputs(task)) {
    if (copies_.is_at(input, node)) continue;
    if (!awaited_.contains({input, node})) begin_transfer(input, node);
    awaited_.emplace(Delivery(input, node), task);
    ++missing_[task];
  }
  supply(task);
  start_tasks(node);
}

void Testbed::begin_transfer(FileIndex file, NodeIndex node) {
  const Clusters& clusters = *scene_->fleet.clusters;
  const NodeIndex source = copies_.nearest(file, node, clusters);
  const bool crosses = clusters.of(source) != clusters.of(node);
  const Ends ends = crosses ? ends_of(clusters.of(source), clusters.of(node)) : ends_of(source, node);
  auto link = std::ranges::find_if(
      links_, [&](const Link& open) { return open.is_between_clusters == crosses && open.ends == ends; });
  if (link == links_.end())
    link = links_.insert(link, {crosses, ends, clusters.speed(clusters.of(source), clusters.of(node))});
  link->transfers.emplace(link->carried + scene_->estimates.bytes(file), Delivery(file, node));
  if (crosses) outcome_.bytes_between_clusters += scene_->estimates.bytes(file);
}

bool Testbed::advance(Seconds limit) {
  delivered_.clear();
  finished_.clear();
  Seconds next = running_.empty() ? limit : std::min(limit, running_.top().first);
  for (const Link& link : links_) next = std::min(next, now_ + link.until_next());
  if (next == forever) return false;
  for (Link& link : links_) {
    const double first_ends = link.transfers.top().first;
    const double share = (next - now_) * link.speed / link.transfers.size();
    link.carried = now_ + link.until_next() <= next ? first_ends : std::min(first_ends, link.carried + share);
    for (; !link.transfers.empty() && link.transfers.top().first <= link.carried; link.transfers.pop())
      delivered_.push_back(link.transfers.top().second);
  }
  std::erase_if(links_, [](const Link& link) { return link.transfers.empty(); });
  now_ = next;
  for (; !running_.empty() && running_.top().first <= now_; running_.pop()) {
    const TaskIndex task = running_.top().second;
    const NodeIndex node = outcome_.runs[task].node;
    machines_[node].busy_cores -= scene_->fleet[node].cores_for(scene_->graph->task(task));
    for (const FileIndex output : scene_->graph->outputs(task)) copies_.gain(output, node);
    finished_.push_back(task);
    outcome_.makespan = now_ - scene_->now;
  }
  for (const Delivery& delivery : delivered_) deliver(delivery);
  for (const Delivery& delivery : delivered_) start_tasks(delivery.second);
  for (const TaskIndex task : finished_) start_tasks(outcome_.runs[task].node);
  return true;
}

void Testbed::deliver(Delivery delivery) {
  copies_.gain(delivery.first, delivery.second);
  const auto waiters = awaited_.equal_range(delivery);
  for (auto waiter = waiters.first; waiter != waiters.second; ++waiter) supply(waiter->second);
  awaited_.erase(waiters.first, waiters.second);
}

void Testbed::supply(TaskIndex task) {
  if (--missing_[task] == 0) machines_[outcome_.runs[task].node].supplied.emplace(turns_[task], task);
}

void Testbed::start_tasks(NodeIndex node) {
  Machine& machine = machines_[node];
  for (; !machine.supplied.empty(); machine.supplied.pop(), ++machine.started) {
    const auto [turn, task] = machine.supplied.top();
    const std::uint32_t cores = scene_->fleet[node].cores_for(scene_->graph->task(task));
    if (machine.busy_cores + cores > scene_->fleet[node].cores || (is_strict_ && turn != machine.started))
      return;
    machine.busy_cores += cores;
    outcome_.runs[task] = {node, now_, now_ + scene_->run_time(task, node)};
    running_.emplace(outcome_.runs[task].finish, task);
  }
}

}  // namespace souk::planning
