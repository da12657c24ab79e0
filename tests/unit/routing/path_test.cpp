#include "routing/path.hpp"

#include <gtest/gtest.h>

#include "tools/sim/virtual/random.hpp"

namespace souk {
namespace {

NodeId node(std::uint64_t number) { return NodeId{number}; }

std::optional<Duration> step(const MultistageGraph& graph, NodeId from, NodeId to) {
  if (from == to) return 0s;
  const auto links = graph.delays.find(from);
  if (links == graph.delays.end() || !links->second.contains(to)) return std::nullopt;
  return links->second.at(to);
}

/// Tries every choice of one vertex from each later stage.
std::optional<Duration> brute_force(const MultistageGraph& graph, std::size_t stage, NodeId at) {
  if (stage + 1 == graph.stages.size()) return 0s;
  std::optional<Duration> best;
  for (const NodeId next : graph.stages[stage + 1]) {
    const auto first = step(graph, at, next);
    const auto rest = first ? brute_force(graph, stage + 1, next) : std::nullopt;
    if (first && rest) best = std::min(best.value_or(Duration::max()), *first + *rest);
  }
  return best;
}

MultistageGraph random_graph(sim::Random& random) {
  constexpr std::uint64_t nodes = 12;
  MultistageGraph graph{.stages = std::vector<std::set<NodeId>>(2 + random.below(6))};
  for (std::set<NodeId>& stage : graph.stages) {
    for (std::uint64_t left = &stage == &graph.stages.front() ? 1 : 1 + random.below(4); left > 0; --left) {
      stage.insert(node(random.below(nodes)));
    }
  }
  for (std::uint64_t pair = 0; pair < nodes * nodes; ++pair) {
    if (random.chance(0.6)) graph.delays[node(pair / nodes)][node(pair % nodes)] = random.between(1us, 50us);
  }
  return graph;
}

TEST(CheapestPath, EqualsBruteForceOnRandomMultistageGraphs) {
  sim::Random random(1);
  int with_path = 0;
  for (int round = 0; round < 3000; ++round) {
    const MultistageGraph graph = random_graph(random);
    const std::optional<Path> path = cheapest_path(graph);
    ASSERT_EQ(path ? std::optional(path->delay) : std::nullopt,
              brute_force(graph, 0, *graph.stages.front().begin()))
        << round;
    if (!path) continue;
    ++with_path;
    Duration walked{};
    for (std::size_t index = 1; index < path->nodes.size(); ++index) {
      walked += step(graph, path->nodes[index - 1], path->nodes[index]).value_or(1h);
    }
    EXPECT_EQ(walked, path->delay);
    EXPECT_TRUE(graph.stages.front().contains(path->nodes.front()) &&
                graph.stages.back().contains(path->nodes.back()));
  }
  EXPECT_GT(with_path, 1000);
  EXPECT_LT(with_path, 3000);
}

TEST(CheapestPath, CutsOutADetourAndTakesABetterBorderNode) {
  // The scout went 1, 2, 3, 4, 5, 6. But 2 has a link to 4, and both 4 and 6 have one to 9.
  const std::vector<Crossing> crossings{
      {node(1), {{node(2), 1ms}}}, {node(2), {{node(3), 5ms}, {node(4), 6ms}}},
      {node(3), {{node(4), 5ms}}}, {node(4), {{node(5), 9ms}, {node(9), 2ms}}},
      {node(5), {{node(6), 9ms}}}, {node(6), {{node(9), 2ms}}}};
  const Path path = cheapest_path(graph_of(crossings, node(6))).value_or(Path{});
  EXPECT_EQ(path.nodes, (std::vector{node(1), node(2), node(4), node(9), node(6)}));
  EXPECT_EQ(path.delay, 11ms);
}

}  // namespace
}  // namespace souk
