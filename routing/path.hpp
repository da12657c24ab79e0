// The best path between two nodes that cannot connect, as the optimum of a multistage graph.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/time.hpp"

namespace souk {

/// A node, and the measured one-way delay of a link of its.
struct Hop {
  NodeId node{};
  Duration delay{};
  SOUK_FIELDS(node, delay)
  bool operator==(const Hop&) const = default;
};

/// For a trail that lists each node with the delay to the next: the nodes after the first, and the whole
/// delay.
std::vector<NodeId> relays_on(const std::vector<Hop>& trail);
Duration delay_of(const std::vector<Hop>& trail);

/// A cluster that a scout crossed: its router, and the border nodes that it has links to.
struct Crossing {
  NodeId node{};
  std::vector<Hop> links;
  SOUK_FIELDS(node, links)
};

/// A path takes one vertex from each stage in turn. Keeping the same vertex costs nothing.
struct MultistageGraph {
  std::vector<std::set<NodeId>> stages;
  /// From, then to.
  std::map<NodeId, std::map<NodeId, Duration>> delays;
};

struct Path {
  /// From the first stage to the last, without repeats.
  std::vector<NodeId> nodes;
  Duration delay{};
};

/// A stage for each crossing. A border node belongs to every stage from the first that names it to the last,
/// so a path can cut out any detour that the scout made.
MultistageGraph graph_of(const std::vector<Crossing>& crossings, NodeId destination);

/// By dynamic programming, in time proportional to the stages times the links. Nothing if there is no path.
std::optional<Path> cheapest_path(const MultistageGraph& graph);

}  // namespace souk
