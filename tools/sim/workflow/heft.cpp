#include "tools/sim/workflow/heft.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "tools/sim/workflow/order.hpp"

namespace souk::sim {
namespace {

using namespace planning;

/// Bytes by predecessor.
std::map<TaskIndex, double> edges_into(const Graph& graph, TaskIndex task) {
  std::map<TaskIndex, double> edges;
  graph.each_before(task, [&](TaskIndex earlier, FileIndex file) {
    edges[earlier] += file == none ? 0 : graph.file(file).bytes;
  });
  return edges;
}

double mean_rate(const HeftProblem& problem) {
  const std::size_t count = problem.rates.size();
  double sum = 0;
  for (std::size_t from = 0; from < count; ++from)
    for (std::size_t to = 0; to < count; ++to) sum += from == to ? 0 : problem.rates[from][to];
  return count > 1 ? sum / (count * (count - 1)) : forever;
}

/// Equal ranks, which tasks of no length make, stay in the order of the dependencies.
std::vector<TaskIndex> by_upward_rank(const Graph& graph, const HeftProblem& problem) {
  const double rate = mean_rate(problem);
  std::vector<TaskIndex> order = topological_order(graph);
  std::vector<double> ranks(graph.tasks());
  for (std::size_t left = order.size(); left > 0; --left) {
    const TaskIndex task = order[left - 1];
    const std::vector<Seconds>& costs = problem.costs[task];
    ranks[task] += std::accumulate(costs.begin(), costs.end(), 0.0) / costs.size();
    for (const auto& [earlier, bytes] : edges_into(graph, task))
      ranks[earlier] = std::max(ranks[earlier], ranks[task] + bytes / rate);
  }
  std::ranges::stable_sort(order, std::greater(), [&](TaskIndex task) { return ranks[task]; });
  return order;
}

struct Slot {
  Run run{.finish = forever};
  std::size_t place = 0;
};

/// `booked` are the processor's tasks, in order.
Slot earliest_slot(const std::vector<TaskIndex>& booked, const std::vector<Run>& runs, Run wish) {
  const Seconds cost = wish.finish - wish.start;
  auto next =
      std::ranges::upper_bound(booked, wish.start, {}, [&](TaskIndex task) { return runs[task].finish; });
  for (; next != booked.end() && wish.start + cost > runs[*next].start; ++next)
    wish.start = runs[*next].finish;
  return {{wish.node, wish.start, wish.start + cost}, static_cast<std::size_t>(next - booked.begin())};
}

}  // namespace

HeftSchedule plan_heft(const Graph& graph, const HeftProblem& problem) {
  HeftSchedule schedule{std::vector<Run>(graph.tasks()), std::vector<std::uint32_t>(graph.tasks())};
  std::vector<std::vector<TaskIndex>> booked(problem.rates.size());
  for (const TaskIndex task : by_upward_rank(graph, problem)) {
    const std::map<TaskIndex, double> edges = edges_into(graph, task);
    std::map<NodeIndex, double> inputs;
    for (const FileIndex file : graph.inputs(task))
      if (graph.file(file).producer == none) inputs[graph.file(file).holder] += graph.file(file).bytes;
    Slot best;
    for (NodeIndex node = 0; node < booked.size(); ++node) {
      const auto transfer = [&](NodeIndex from, double bytes) {
        return from == node ? 0 : bytes / problem.rates[from][node];
      };
      Seconds ready = 0;
      for (const auto& [holder, bytes] : inputs) ready = std::max(ready, transfer(holder, bytes));
      for (const auto& [earlier, bytes] : edges)
        ready = std::max(ready, schedule.runs[earlier].finish + transfer(schedule.runs[earlier].node, bytes));
      const Slot slot =
          earliest_slot(booked[node], schedule.runs, {node, ready, ready + problem.costs[task][node]});
      if (slot.run.finish < best.run.finish) best = slot;
    }
    schedule.runs[task] = best.run;
    booked[best.run.node].insert(booked[best.run.node].begin() + best.place, task);
  }
  for (const std::vector<TaskIndex>& tasks : booked)
    for (std::uint32_t turn = 0; turn < tasks.size(); ++turn) schedule.turns[tasks[turn]] = turn;
  return schedule;
}

}  // namespace souk::sim
