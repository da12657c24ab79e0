#include "routing/path.hpp"

#include <algorithm>

namespace souk {

std::vector<NodeId> relays_on(const std::vector<Hop>& trail) {
  std::vector<NodeId> relays;
  for (std::size_t index = 1; index < trail.size(); ++index) relays.push_back(trail[index].node);
  return relays;
}

Duration delay_of(const std::vector<Hop>& trail) {
  Duration delay{};
  for (const Hop& hop : trail) delay += hop.delay;
  return delay;
}

MultistageGraph graph_of(const std::vector<Crossing>& crossings, NodeId destination) {
  MultistageGraph graph;
  if (crossings.empty()) return graph;
  std::map<NodeId, std::pair<std::size_t, std::size_t>> spans;
  const auto mention = [&](NodeId node, std::size_t stage) {
    spans.try_emplace(node, stage, stage).first->second.second = stage;
  };
  for (std::size_t stage = 0; stage < crossings.size(); ++stage) {
    const Crossing& crossing = crossings[stage];
    mention(crossing.node, stage);
    for (const Hop& link : crossing.links) {
      mention(link.node, stage);
      graph.delays[crossing.node][link.node] = graph.delays[link.node][crossing.node] = link.delay;
    }
  }
  graph.stages.resize(crossings.size() + 2);
  for (const auto& [node, span] : spans) {
    for (std::size_t stage = span.first; stage <= span.second; ++stage) graph.stages[stage + 1].insert(node);
  }
  graph.stages.front() = {crossings.front().node};
  graph.stages.back() = {destination};
  return graph;
}

std::optional<Path> cheapest_path(const MultistageGraph& graph) {
  struct Best {
    Duration delay;
    NodeId from;
  };
  if (graph.stages.empty()) return std::nullopt;
  std::vector<std::map<NodeId, Best>> best(graph.stages.size());
  for (const NodeId node : graph.stages.front()) best.front()[node] = {0s, node};
  for (std::size_t stage = 1; stage < best.size(); ++stage) {
    const auto offer = [&](NodeId node, const Best& way) {
      if (!graph.stages[stage].contains(node)) return;
      Best& held = best[stage].try_emplace(node, way).first->second;
      if (way.delay < held.delay) held = way;
    };
    for (const auto& [node, so_far] : best[stage - 1]) {
      offer(node, {so_far.delay, node});
      const auto links = graph.delays.find(node);
      if (links == graph.delays.end()) continue;
      for (const auto& [next, delay] : links->second) offer(next, {so_far.delay + delay, node});
    }
  }
  const auto end =
      std::ranges::min_element(best.back(), {}, [](const auto& entry) { return entry.second.delay; });
  if (end == best.back().end()) return std::nullopt;
  Path path{{end->first}, end->second.delay};
  for (std::size_t stage = best.size() - 1; stage > 0; --stage) {
    const NodeId from = best[stage].at(path.nodes.back()).from;
    if (from != path.nodes.back()) path.nodes.push_back(from);
  }
  std::ranges::reverse(path.nodes);
  return path;
}

}  // namespace souk
