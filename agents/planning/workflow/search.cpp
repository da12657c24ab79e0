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
constexpr double steps_a_second_of_makespan = 500'000;

/// Halving the bytes between clusters is worth 1% of the makespan, but the best plan may never take
/// more than about `most_delay` times as long as the shortest.
constexpr double weight_of_bytes = 0.016;
constexpr double most_delay = 1.03;
constexpr double weight_of_strain = 0.3;
/// Fewer bytes than this do not matter.
constexpr double few_bytes = 1e6;
/// The rest of the search goes to variations.
constexpr double share_for_recipes = 0.15;
/// For this long a thrifty plan is varied even though it is too slow.
constexpr double share_for_catching_up = 0.6;
/// How much worse a variation may be at first, and still be gone on from.
constexpr double first_leeway = 0.008;

/// A smoothed makespan: it also falls when a path that is nearly the longest gets shorter.
Seconds strain_of(const Graph& graph, const Outcome& outcome, Seconds began) {
  constexpr double sharpness = 24;
  const std::vector<Run>& runs = outcome.runs;
  std::vector<TaskIndex> tasks = outcome.tasks_by_start();
  std::ranges::reverse(tasks);
  std::vector<Seconds> tails(runs.size());
  double sum = 0;
  for (const TaskIndex task : tasks) {
    const Seconds tail = tails[task] + runs[task].finish - runs[task].start;
    graph.each_before(task, [&](TaskIndex earlier, FileIndex /*file*/) {
      tails[earlier] = std::max(tails[earlier], tail);
    });
    sum += std::pow((runs[task].start - began + tail) / outcome.makespan, sharpness);
  }
  return outcome.makespan * std::pow(sum, 1 / sharpness);
}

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
  if (recipes_tried_ == recipes_.size() && spent_ < budget_ * share_for_recipes) {
    Recipe again = recipes_[recipes_tried_ % 2 == 0 ? best_.recipe : recipes_tried_ / 2];
    again.stagger_seed = recipes_tried_;
    recipes_.push_back(again);
  }
  if (recipes_tried_ < recipes_.size()) {
    partitioner_.emplace(start_, recipes_[recipes_tried_++]);
    return start_.scene().fleet.size();
  }
  if (cost(current_, true) > cost(best_, true) + 4 * first_leeway && spent_ > budget_ * share_for_catching_up)
    return begin_rehearsal(*best_.plan);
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
  Trial trial{rehearsed_, recipes_tried_ - 1, outcome.makespan, outcome.bytes_between_clusters};
  trial.strain = strain_of(*start_.scene().graph, outcome, start_.scene().now);
  shortest_ = std::min(shortest_, trial.makespan);
  budget_ = static_cast<std::uint64_t>(std::min<double>(budget_, shortest_ * steps_a_second_of_makespan));
  if (!best_.plan || cost(trial, true) < cost(best_, true)) best_ = trial;
  if (spent_ < budget_ && is_worth_varying(trial)) {
    current_ = trial;
    variation_.study(outcome);
  }
  testbed_.reset();
}

bool Search::is_worth_varying(const Trial& trial) const {
  if (!current_.plan) return true;
  const double share_spent = static_cast<double>(spent_) / budget_;
  const bool is_strict = share_spent > share_for_catching_up;
  const bool is_varying = recipes_tried_ == recipes_.size() && share_spent >= share_for_recipes;
  const double leeway = is_varying ? first_leeway * (1 - share_spent) : 0;
  return cost(trial, is_strict) <=
         std::min(cost(current_, is_strict) + leeway, cost(best_, is_strict) + 3 * leeway);
}

double Search::cost(const Trial& trial, bool limits_delay) const {
  if (shortest_ == 0) return trial.makespan;
  const double excess = limits_delay ? std::max(0.0, trial.makespan / shortest_ - most_delay) : 0;
  return std::log(trial.makespan) + 10 * excess + weight_of_strain * std::log(trial.strain) +
         weight_of_bytes * std::log(trial.bytes + few_bytes);
}

}  // namespace souk::planning
