#include "agents/planning/workflow/search.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace souk::planning {
namespace {

constexpr std::uint64_t largest_graph = 100'000;
constexpr std::uint32_t most_nodes = 64;
/// Searching takes about a fiftieth of the workflow's own time at most.
constexpr double steps_a_second_of_makespan = 200'000;

/// Halving the bytes between clusters is worth 3% of the makespan, but all savings together only
/// `most_delay`.
constexpr double weight_of_bytes = 0.04;
constexpr double most_delay = 1.03;
/// Fewer bytes than this do not matter.
constexpr double few_bytes = 1e6;
/// How much worse a variation may be at first, and still be gone on from.
constexpr double first_leeway = 0.004;

/// The likeliest first, since a larger workflow gets through only a few.
std::vector<Recipe> recipes_for(const Fleet& fleet) {
  std::set<ClusterIndex> clusters;
  for (NodeIndex node = 0; node < fleet.size(); ++node)
    if (fleet[node].cores > 0) clusters.insert(fleet.cluster(node));
  std::vector<Recipe> recipes{{}, {.toll = 0, .group_share = 0, .keeps_order = true}};
  if (clusters.size() == 1) return recipes;
  recipes.push_back({.toll = 2, .group_share = 1.05});
  for (std::uint32_t used = 1; used < std::min<std::size_t>(clusters.size(), 4); ++used)
    recipes.push_back({.toll = 8, .group_share = used == 1 ? 0 : 1.05, .clusters = used});
  for (const bool keeps_order : {false, true})
    for (const double toll : {1.0, 0.0, 4.0, 16.0})
      for (const double share : {0.5, 0.0, 1.05, 0.1, 1.5})
        recipes.push_back({toll, share, none, keeps_order});
  return recipes;
}

}  // namespace

bool Search::suits(const Scene& scene) {
  if (scene.graph->size() > largest_graph || scene.fleet.size() > most_nodes) return false;
  std::uint32_t guesses = 0;
  for (TaskIndex task = 0; task < scene.graph->tasks(); ++task)
    if (scene.progress.is_open(task) && scene.estimates.is_guess(task)) ++guesses;
  return scene.progress.open_tasks() > 1 && guesses <= scene.progress.open_tasks() / 10;
}

Search::Search(const Dispatcher& workflow, std::uint64_t most_steps)
    : start_(workflow),
      recipes_(recipes_for(workflow.scene().fleet)),
      actor_(workflow),
      variation_(start_.scene()),
      budget_(most_steps) {
  // The testbed can run a task that is out only if its node and its inputs are still there.
  const Scene& scene = start_.scene();
  for (TaskIndex task = 0; task < scene.graph->tasks(); ++task) {
    const NodeIndex node = start_.node_of(task);
    if (node != none && (scene.fleet[node].cores == 0 || !scene.progress.can_run(task)))
      start_.handed_back(task);
  }
}

std::uint64_t Search::step() {
  const std::uint64_t steps = 1 + work();
  spent_ += steps;
  return steps;
}

std::uint64_t Search::work() {
  if (testbed_) {
    const std::uint64_t before = actor_.effort();
    if (!testbed_->step(actor_)) judge();
    return 2 + actor_.effort() - before;
  }
  if (partitioner_) {
    if (!partitioner_->is_finished()) return partitioner_->step();
    Plan plan = partitioner_->take_plan();
    partitioner_.reset();
    return begin_rehearsal(std::move(plan));
  }
  if (recipes_tried_ < recipes_.size()) {
    partitioner_.emplace(start_, recipes_[recipes_tried_++]);
    return start_.scene().fleet.size();
  }
  return begin_rehearsal(variation_.vary(*current_.plan));
}

std::uint64_t Search::begin_rehearsal(Plan plan) {
  const Graph& graph = *start_.scene().graph;
  rehearsed_ = std::make_shared<Plan>(std::move(plan));
  actor_ = start_;
  actor_.follow(rehearsed_);
  testbed_.emplace(start_.scene());
  for (TaskIndex task = 0; task < graph.tasks(); ++task)
    if (start_.node_of(task) != none) testbed_->grant(task, start_.node_of(task));
  return graph.size() / 2;
}

void Search::judge() {
  const Outcome& outcome = testbed_->outcome();
  Trial trial{rehearsed_, outcome.makespan, outcome.bytes_between_clusters};
  for (const Run& run : outcome.runs)
    if (run.node != none) trial.mean_finish += (run.finish - start_.scene().now) / outcome.runs.size();
  shortest_ = std::min(shortest_, trial.makespan);
  budget_ = static_cast<std::uint64_t>(std::min<double>(budget_, shortest_ * steps_a_second_of_makespan));
  if (!best_.plan || cost(trial) < cost(best_)) best_ = trial;
  const bool is_varying = recipes_tried_ == recipes_.size();
  if (spent_ < budget_) {
    const double leeway = is_varying ? first_leeway * (1 - static_cast<double>(spent_) / budget_) : 0;
    if (!current_.plan || cost(trial) <= std::min(cost(current_) + leeway, cost(best_) + 4 * leeway)) {
      current_ = trial;
      variation_.study(outcome);
    }
  }
  testbed_.reset();
}

double Search::cost(const Trial& trial) const {
  if (shortest_ == 0) return trial.makespan;
  const double delay = trial.makespan / shortest_;
  return std::log(delay) + 10 * std::max(0.0, delay - most_delay) +
         weight_of_bytes * std::log(trial.bytes + few_bytes) + 0.05 * trial.mean_finish / shortest_;
}

}  // namespace souk::planning
