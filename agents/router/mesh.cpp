#include "agents/router/mesh.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"

namespace souk {
namespace {

/// A new router tries this many nodes, which finds even one reachable site in a thousand, unless so many
/// answer that the network is plainly open.
constexpr std::size_t first_link_pings = 1600;
constexpr std::size_t enough_answers = 32;
constexpr std::size_t pings_after_a_loss = 400;
constexpr std::size_t most_pings_at_once = 48;
constexpr Duration exploring_interval = 400ms;
constexpr Duration news_interval = 150ms;
/// Prime, and above the size of any roster, so that stepping by it visits every node.
constexpr std::uint64_t stride = 2'654'435'761;
constexpr std::size_t most_passed_over = 1000;

}  // namespace

bool is_in_own_cluster(const Context& context, NodeId node) {
  const Member* member = context.roster().find(node);
  return node != context.node() && member != nullptr && !member->removed &&
         member->group == context.roster().own().group;
}

void ping(Context& context, NodeId node) {
  if (is_in_own_cluster(context, node))
    context.relay({}, address_at(node, kinds::cluster), Ping{context.now()});
}

void Sampler::ping_some(Context& context, std::size_t count) {
  const std::vector<NodeId>& nodes = context.roster().current();
  if (position_ == 0) position_ = context.random() % stride;
  for (std::size_t tries = std::min(nodes.size(), most_passed_over); tries > 0 && count > 0; --tries) {
    const NodeId node = nodes[(position_ += stride) % nodes.size()];
    if (!is_in_own_cluster(context, node)) continue;
    ping(context, node);
    --count;
  }
}

Mesh::Mesh(Context& context, const std::vector<NodeId>& hints)
    : place_(context.node()),
      own_{context.node()},
      pings_left_(std::min(first_link_pings, context.roster().current().size())),
      answers_wanted_(enough_answers) {
  for (const NodeId node : hints) ping(context, node);
}

std::vector<NodeId> Mesh::neighbours() const {
  std::vector<NodeId> nodes;
  for (auto link = links_.begin(); link != links_.end() && nodes.size() < crowded_links; ++link)
    nodes.push_back(link->first);
  return nodes;
}

std::vector<NodeId> Mesh::all_routers() const {
  std::vector<NodeId> routers{own_.router};
  for (const auto& [router, route] : atlas_.routes()) routers.push_back(router);
  return routers;
}

std::optional<std::pair<Hop, Duration>> Mesh::way_to(NodeId router) const {
  const Atlas::Route* route = atlas_.find(router);
  const auto link = links_.find(route != nullptr ? route->next : router);
  if (link == links_.end()) return std::nullopt;
  return std::pair(Hop{link->first, link->second.delay},
                   route != nullptr ? route->beacon.delay : link->second.delay);
}

void Mesh::meet_member(Context& context, const Pong& pong) {
  answers_wanted_ -= std::min<std::size_t>(answers_wanted_, 1);
  for (const NodeId router : pong.hints) {
    if (!links_.contains(router)) ping(context, router);
  }
}

void Mesh::meet(Context& context, NodeId node, Duration delay, const Pong& pong) {
  if (const auto known = links_.find(node); known != links_.end()) {
    known->second.delay = std::min(known->second.delay, delay);
    return;
  }
  const MeshLink link{delay, pong.place, true, false, context.now()};
  // A crowded router is left to those that have no other way to it.
  const bool has_other_way = link.is_near() ? !links_.empty() : atlas_.find(node) != nullptr;
  if ((pong.hints.size() >= crowded_links && has_other_way) || !is_worth_a_link(links_, link, place_)) return;
  const bool is_first_near = link.is_near() && std::ranges::none_of(links_, [](const auto& other) {
                               return other.second.is_near();
                             });
  const bool follows_hints = links_.empty() || is_first_near;
  links_[node] = link;
  tell(context, node, all_routers());
  for (const NodeId hint : pong.hints) {
    if (follows_hints && !links_.contains(hint)) ping(context, hint);
  }
}

void Mesh::drop(Context& context, NodeId node) {
  links_.erase(node);
  atlas_.drop_neighbour(node, context.now());
}

void Mesh::on(Context& context, NodeId from, const Gossip& gossip) {
  const bool is_new = !links_.contains(from);
  if (gossip.parting || (!gossip.wanted && (is_new || !links_.at(from).wanted))) return drop(context, from);
  MeshLink& link = links_.try_emplace(from, MeshLink{gossip.delay}).first->second;
  link = {std::min(link.delay, gossip.delay), gossip.place, link.wanted, gossip.wanted, context.now()};
  if (link.is_near()) place_ = std::min(place_, link.place);
  for (const Beacon& beacon : gossip.beacons) {
    if (beacon.router != own_.router) atlas_.hear(from, link.delay, beacon, context.now());
  }
  if (is_new) tell(context, from, all_routers());
  if (gossip.hint && !links_.contains(*gossip.hint)) ping(context, *gossip.hint);
}

void Mesh::tell(Context& context, NodeId node, const std::vector<NodeId>& routers,
                std::optional<NodeId> hint) const {
  const MeshLink& link = links_.at(node);
  Gossip gossip{.wanted = link.wanted, .delay = link.delay, .place = place_, .hint = hint};
  for (const NodeId router : routers)
    gossip.beacons.push_back(router == own_.router ? own_ : atlas_.beacon_for(node, router));
  context.relay({}, address_at(node, kinds::cluster), gossip);
}

void Mesh::leave(Context& context) {
  for (const auto& [node, link] : links_)
    context.relay({}, address_at(node, kinds::cluster), Gossip{.parting = true});
}

void Mesh::explore(Context& context) {
  if (pings_left_ == 0 || answers_wanted_ == 0 || !context.every(exploring_interval, explore_at_)) return;
  pings_at_once_ = std::min(2 * pings_at_once_, most_pings_at_once);
  const std::size_t count = std::min(pings_left_, pings_at_once_);
  sampler_.ping_some(context, count);
  pings_left_ -= count;
}

void Mesh::refresh(Context& context) {
  for (const NodeId node : surplus_links(links_)) links_.at(node).wanted = false;
  for (const NodeId node : links_to_shed(links_)) {
    context.relay({}, address_at(node, kinds::cluster), Gossip{.parting = true});
    drop(context, node);
  }
  const std::vector<NodeId> routers = all_routers();
  const std::vector<NodeId> known = neighbours();
  const auto any_neighbour = [&] { return known[context.random() % known.size()]; };
  // One hint and one measurement at a time are enough to mend and improve the mesh.
  const NodeId favoured = known.empty() ? NodeId{} : any_neighbour();
  if (!known.empty()) ping(context, favoured);
  sampler_.ping_some(context, 1);
  std::vector<NodeId> gone;
  for (const auto& [node, link] : links_) {
    tell(context, node, routers, node == favoured ? std::optional(any_neighbour()) : std::nullopt);
    const bool is_silent = link.heard_at + Atlas::lifetime < context.now();
    if (is_silent || (!link.wanted && !link.wanted_there)) gone.push_back(node);
    if (!is_silent) continue;
    pings_left_ = std::min(pings_after_a_loss, context.roster().current().size());
    answers_wanted_ = enough_answers / 4;
  }
  for (const NodeId node : gone) drop(context, node);
  atlas_.expire(context.now());
}

void Mesh::settle(Context& context, std::vector<std::uint32_t> loads) {
  own_changed_ |= loads.size() != own_.level();
  own_.loads = std::move(loads);
  if (context.every(registration_interval, refresh_at_)) refresh(context);
  explore(context);
  if (!own_changed_ && !atlas_.has_changes()) return;
  if (context.now() < quiet_until_) return context.wake_at(quiet_until_);
  quiet_until_ = context.now() + news_interval;
  std::vector<NodeId> changed = atlas_.take_changes();
  if (std::exchange(own_changed_, false)) changed.push_back(own_.router);
  for (const auto& [node, link] : links_) tell(context, node, changed);
}

}  // namespace souk
