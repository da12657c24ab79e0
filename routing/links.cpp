#include "routing/links.hpp"

#include <algorithm>
#include <set>

namespace souk {
namespace {

/// The rest of the far links are the longest known, which keep distant regions joined.
constexpr std::size_t shortest_far_links = 12;

/// Shortest first.
std::vector<std::pair<Duration, NodeId>> wanted_far_links(const MeshLinks& links) {
  std::vector<std::pair<Duration, NodeId>> far;
  for (const auto& [node, link] : links) {
    if (link.wanted && !link.is_near()) far.emplace_back(link.delay, node);
  }
  std::ranges::sort(far);
  return far;
}

}  // namespace

std::vector<NodeId> surplus_links(const MeshLinks& links) {
  std::vector<NodeId> surplus;
  std::vector<NodeId> kept;
  std::set<NodeId> places;
  for (const auto& [delay, node] : wanted_far_links(links))
    (places.insert(links.at(node).place).second ? kept : surplus).push_back(node);
  for (std::size_t extra = 0; extra + far_links < kept.size(); ++extra)
    surplus.push_back(kept[shortest_far_links + extra]);
  return surplus;
}

std::vector<NodeId> links_to_shed(const MeshLinks& links) {
  std::vector<NodeId> shed;
  std::set<NodeId> places;
  for (const auto& [node, link] : links) {
    if (link.wanted) places.insert(link.place);
  }
  for (auto link = links.begin(); link != links.end() && links.size() - shed.size() > crowded_links; ++link) {
    const MeshLink& held = link->second;
    if (!held.wanted && !held.is_near() && !places.insert(held.place).second) shed.push_back(link->first);
  }
  return shed;
}

bool is_worth_a_link(const MeshLinks& links, const MeshLink& candidate, NodeId own_place) {
  const auto leads_there = [&](const auto& entry) { return entry.second.place == candidate.place; };
  if (candidate.is_near()) {
    const auto near = std::ranges::count_if(links, [](const auto& entry) { return entry.second.is_near(); });
    return static_cast<std::size_t>(near) < near_links ||
           (candidate.place != own_place && std::ranges::none_of(links, leads_there));
  }
  if (std::ranges::any_of(links, leads_there)) return false;
  const auto far = wanted_far_links(links);
  return far.size() < far_links || candidate.delay < far[shortest_far_links - 1].first ||
         candidate.delay > far[shortest_far_links].first * 2;
}

}  // namespace souk
