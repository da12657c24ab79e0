#include "agents/planning/workflow/variation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace souk::planning {

void Variation::study(Outcome outcome) {
  outcome_ = std::move(outcome);
  const std::vector<Run>& runs = outcome_.runs;
  tasks_ = outcome_.tasks_by_start();
  previous_.assign(runs.size(), none);
  std::vector<TaskIndex> latest(scene_.fleet.size(), none);
  for (const TaskIndex task : tasks_) previous_[task] = std::exchange(latest[node_of(task)], task);

  // Back from the last task to end, through whatever each had to wait for.
  critical_.clear();
  TaskIndex task = *std::ranges::max_element(tasks_, {}, [&](TaskIndex ran) { return runs[ran].finish; });
  while (task != none && critical_.size() < tasks_.size()) {
    critical_.push_back(task);
    TaskIndex cause = previous_[task];
    if (cause == none || runs[cause].finish < runs[task].start) {
      cause = none;
      scene_.graph->each_before(task, [&](TaskIndex earlier, FileIndex /*file*/) {
        if (node_of(earlier) != none && (cause == none || runs[earlier].finish > runs[cause].finish))
          cause = earlier;
      });
    }
    task = cause;
  }
}

Plan Variation::vary(Plan plan) {
  const TaskIndex task = pick(random_() % 3 == 0 ? tasks_ : critical_);
  const TaskIndex other = random_() % 4 == 0 ? pick(tasks_) : contemporary(task);
  const NodeIndex node = random_() % 2 == 0 ? node_near(task) : random_() % scene_.fleet.size();
  const std::uint32_t dice = random_() % 100;
  if (dice < 25) {
    plan.nodes[task] = node;
  } else if (dice < 50) {
    plan.nodes[task] = node_of(other);
    plan.nodes[other] = node_of(task);
  } else if (dice < 62) {
    move_with_neighbours(plan, task, node);
  } else if (dice < 74) {
    move_with_neighbours(plan, task, node_of(other));
    move_with_neighbours(plan, other, node_of(task));
  } else if (dice < 84) {
    exchange_nodes(plan, node_of(task), node);
  } else if (dice < 94) {
    if (previous_[task] != none) plan.urgency[task] = std::nextafter(plan.urgency[previous_[task]], forever);
  } else if (dice < 97) {
    plan.toll = std::ldexp(1, static_cast<int>(random_() % 8) - 3);
  } else {
    for (const TaskIndex ran : tasks_) plan.nodes[ran] = node_of(ran);
  }
  return plan;
}

/// A task on another node that began at about the same time, if a few tries find one.
TaskIndex Variation::contemporary(TaskIndex task) {
  const auto distance = [&](TaskIndex other) {
    const Run& one = outcome_.runs[task];
    const Run& two = outcome_.runs[other];
    return one.node == two.node ? forever
                                : std::abs(one.start - two.start) + std::abs(one.finish - two.finish);
  };
  std::vector<TaskIndex> tries(2 + tasks_.size() / 16);
  for (TaskIndex& other : tries) other = pick(tasks_);
  return *std::ranges::min_element(tries, {}, distance);
}

/// A node in the cluster of a task that it shares an edge with.
NodeIndex Variation::node_near(TaskIndex task) {
  std::vector<TaskIndex> neighbours{task};
  const auto note = [&](TaskIndex neighbour, FileIndex /*file*/) {
    if (node_of(neighbour) != none) neighbours.push_back(neighbour);
  };
  scene_.graph->each_before(task, note);
  scene_.graph->each_after(task, note);
  const ClusterIndex cluster = scene_.fleet.cluster(node_of(pick(neighbours)));
  std::vector<NodeIndex> members;
  for (NodeIndex node = 0; node < scene_.fleet.size(); ++node)
    if (scene_.fleet.cluster(node) == cluster) members.push_back(node);
  return pick(members);
}

/// Takes along the tasks on its node that it is joined to by files with few readers.
void Variation::move_with_neighbours(Plan& plan, TaskIndex task, NodeIndex node) {
  constexpr std::size_t few_readers = 3;
  constexpr std::size_t most_moved = 12;
  const NodeIndex from = node_of(task);
  std::vector<TaskIndex> moved{task};
  const auto take = [&](TaskIndex neighbour, FileIndex file) {
    if (file == none || scene_.graph->file(file).consumers.size() > few_readers || node_of(neighbour) != from)
      return;
    if (moved.size() < most_moved && std::ranges::count(moved, neighbour) == 0 && random_() % 8 != 0)
      moved.push_back(neighbour);
  };
  for (std::size_t read = 0; read < moved.size();) {
    const TaskIndex next = moved[read++];
    plan.nodes[next] = node;
    scene_.graph->each_before(next, take);
    scene_.graph->each_after(next, take);
  }
}

void Variation::exchange_nodes(Plan& plan, NodeIndex one, NodeIndex other) const {
  for (const TaskIndex task : tasks_) {
    if (node_of(task) == one) plan.nodes[task] = other;
    if (node_of(task) == other) plan.nodes[task] = one;
  }
}

}  // namespace souk::planning
