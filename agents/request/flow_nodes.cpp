#include "agents/request/flow_nodes.hpp"

#include <set>

namespace souk {
namespace {

/// In bytes a second, until a transfer has been timed.
constexpr double speed_within_cluster = 125e6;
constexpr double speed_between_clusters = 12.5e6;

}  // namespace

planning::NodeIndex FlowNodes::index_of(NodeId node) {
  const auto [entry, is_new] = indices_.try_emplace(node, nodes_.size());
  if (is_new) nodes_.push_back({node});
  has_new_links_ |= is_new;
  return entry->second;
}

void FlowNodes::take(const Survey& survey) {
  for (Node& node : nodes_) node.has_changed |= node.stalls.erase(survey.lane) > 0;
  for (const auto& [id, stall] : survey.stalls) {
    Node& node = nodes_[index_of(id)];
    node.stalls[survey.lane] = stall;
    node.has_changed = true;
  }
  has_new_offers_ = true;
}

void FlowNodes::measured(NodeId receiver, const Inflow& inflow) {
  if (inflow.time <= 0s || receiver == inflow.source) return;
  const double speed = static_cast<double>(inflow.bytes) / in_seconds(inflow.time);
  const planning::NodeIndex one = index_of(receiver);
  const planning::NodeIndex other = index_of(inflow.source);
  double& known = speeds_[std::minmax(one, other)];
  // New links mean a new plan, which noise is not worth.
  if (speed < 3 * known && known < 3 * speed) return;
  known = speed;
  has_new_links_ = true;
}

planning::NodeOffer FlowNodes::offer_of(const Node& node) const {
  planning::NodeOffer offer{.accepts = std::vector<bool>(kinds_)};
  for (const auto& [kind, stall] : node.stalls) {
    // Others are not in the way on cores that are booked.
    offer.cores_wanted_by_others =
        offer.cores == 0 ? stall.wanted_by_others
                         : std::min<double>(offer.cores_wanted_by_others, stall.wanted_by_others);
    offer.accepts[kind] = true;
    offer.cores = std::max(offer.cores, stall.cores);
    offer.speed = stall.place.speed;
  }
  return offer;
}

planning::Links FlowNodes::links(const Roster& roster) const {
  const auto cluster_of = [&](planning::NodeIndex index) {
    const Member* member = roster.find(nodes_[index].id);
    return member == nullptr ? "" : member->group;
  };
  planning::Links links{.otherwise = speed_between_clusters};
  std::set<planning::NodeIndex> timed_within_cluster;
  for (const auto& [ends, speed] : speeds_) {
    links.listed.push_back({ends.first, ends.second, speed});
    if (cluster_of(ends.first) == cluster_of(ends.second)) timed_within_cluster.insert(ends.second);
  }
  std::map<std::string, planning::NodeIndex> first_in_cluster;
  for (planning::NodeIndex index = 0; index < nodes_.size(); ++index) {
    const planning::NodeIndex first = first_in_cluster.try_emplace(cluster_of(index), index).first->second;
    if (first != index && !timed_within_cluster.contains(index))
      links.listed.push_back({first, index, speed_within_cluster});
  }
  return links;
}

void FlowNodes::brief(planning::Conductor& conductor, const Roster& roster) {
  const bool has_news = std::exchange(has_new_offers_, false) || has_new_links_;
  for (planning::NodeIndex index = 0; has_news && index < nodes_.size(); ++index) {
    if (std::exchange(nodes_[index].has_changed, false)) conductor.offer(index, offer_of(nodes_[index]));
  }
  if (std::exchange(has_new_links_, false)) conductor.set_links(links(roster));
}

const Stall* FlowNodes::stall(NodeId node, std::uint32_t kind) const {
  const std::map<std::uint32_t, Stall>& stalls = nodes_.at(indices_.at(node)).stalls;
  const auto found = stalls.find(kind);
  return found == stalls.end() ? nullptr : &found->second;
}

bool FlowNodes::has_offer(std::uint32_t kind, NodeId except) const {
  return std::ranges::any_of(
      nodes_, [&](const Node& node) { return node.id != except && node.stalls.contains(kind); });
}

}  // namespace souk
