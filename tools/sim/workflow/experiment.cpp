#include "tools/sim/workflow/experiment.hpp"

#include <utility>

#include "tools/sim/workflow/heft.hpp"

namespace souk::sim {
namespace {

using namespace planning;

constexpr std::uint32_t nodes_in_a_cluster = 4;
constexpr double megabit = 1e6 / 8;

Scene scene_on(const Platform& platform, const Graph& graph) {
  Scene scene(graph);
  for (const NodeOffer& offer : platform.nodes) scene.fleet.workers.emplace_back(offer);
  scene.fleet.clusters = std::make_shared<Clusters>(platform.links);
  return scene;
}

HeftProblem heft_problem(const Scene& scene) {
  const Fleet& fleet = scene.fleet;
  HeftProblem problem;
  problem.costs.resize(scene.graph->tasks());
  problem.rates.resize(fleet.size());
  for (NodeIndex node = 0; node < fleet.size(); ++node) {
    for (TaskIndex task = 0; task < scene.graph->tasks(); ++task)
      problem.costs[task].push_back(scene.run_time(task, node));
    for (NodeIndex from = 0; from < fleet.size(); ++from)
      problem.rates[from].push_back(fleet.clusters->speed(fleet.cluster(from), fleet.cluster(node)));
  }
  return problem;
}

/// Sends each task to its planned node as soon as it is ready.
class FixedPlacement {
 public:
  FixedPlacement(const Scene& scene, std::vector<Run> runs)
      : graph_(*scene.graph), progress_(scene.progress), runs_(std::move(runs)) {}

  Orders dispatch(Seconds /*now*/) {
    Orders orders;
    for (TaskIndex task = none; (task = progress_.take_freed()) != none;)
      orders.batches.push_back({.node = runs_[task].node, .tasks = {task}});
    return orders;
  }
  void copy_gained(FileIndex /*file*/, NodeIndex /*node*/) {}
  void done(TaskIndex task, NodeIndex /*node*/, Seconds /*took*/) {
    for (const FileIndex output : graph_.outputs(task)) progress_.set_available(output, true);
    progress_.finish(task);
  }

 private:
  const Graph& graph_;
  Progress progress_;
  std::vector<Run> runs_;
};

}  // namespace

Platform default_platform(std::uint32_t clusters) {
  Platform platform{.links = {.otherwise = 50 * megabit}};
  for (NodeIndex node = 0; node < clusters * nodes_in_a_cluster; ++node) {
    const std::uint32_t place = node % nodes_in_a_cluster;
    platform.nodes.push_back({.cores = 1, .speed = 1 + place / 3.0});
    if (place > 0) platform.links.listed.push_back({node - place, node, 1000 * megabit});
  }
  return platform;
}

Conductor conductor_on(const Platform& platform, Dag dag) {
  Conductor conductor(std::move(dag));
  conductor.set_links(platform.links);
  for (NodeIndex node = 0; node < platform.nodes.size(); ++node) conductor.offer(node, platform.nodes[node]);
  return conductor;
}

Outcome run_partitioned(const Dag& dag, const Platform& platform) {
  const Graph graph(dag);
  const Scene scene = scene_on(platform, graph);
  Conductor conductor = conductor_on(platform, dag);
  Testbed testbed(scene);
  do {
    while (conductor.is_planning()) conductor.plan();
  } while (testbed.step(conductor));
  return testbed.outcome();
}

Outcome run_heft(const Dag& dag, const Platform& platform) {
  const Graph graph(dag);
  const Scene scene = scene_on(platform, graph);
  HeftSchedule schedule = plan_heft(graph, heft_problem(scene));
  FixedPlacement placement(scene, std::move(schedule.runs));
  Testbed testbed(scene, std::move(schedule.turns));
  while (testbed.step(placement)) continue;
  return testbed.outcome();
}

}  // namespace souk::sim
