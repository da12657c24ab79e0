// Which other routers a router keeps direct links to: a few on its own network, and one at each other place.
#pragma once

#include <map>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/time.hpp"

namespace souk {

/// Nodes within this one-way delay count as one place.
inline constexpr Duration near_delay = 500us;

struct MeshLink {
  Duration delay{};
  /// The lowest id among the routers that are near the other end.
  NodeId place{};
  /// A link is kept while either end wants it.
  bool wanted = false;
  bool wanted_there = false;
  Instant heard_at;

  bool is_near() const { return delay <= near_delay; }
};
using MeshLinks = std::map<NodeId, MeshLink>;

inline constexpr std::size_t near_links = 4;
inline constexpr std::size_t far_links = 16;
inline constexpr std::size_t crowded_links = 32;

/// The wanted links that add nothing, or are too many. Of two that are alike, the shorter stays.
std::vector<NodeId> surplus_links(const MeshLinks& links);

/// For a crowded router: links that only the other end wants, to places that another link leads to as well.
std::vector<NodeId> links_to_shed(const MeshLinks& links);

bool is_worth_a_link(const MeshLinks& links, const MeshLink& candidate, NodeId own_place);

}  // namespace souk
