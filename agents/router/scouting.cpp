#include "agents/router/scouting.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"
#include "platform/container/container_protocol.hpp"

namespace souk {
namespace {

constexpr Duration trust_in_direct_connection = 10s;
constexpr std::size_t max_remembered = 64;

}  // namespace

void Scouting::begin(Context& context, const Seek& seek) const {
  const NodeId buyer = seek.query.buyer.node;
  if (!is_in_own_cluster(context, buyer) || is_direct(buyer, context.now())) return;
  ping(context, buyer);
  on(context, {seek.query, seek.buyer});
}

void Scouting::note_direct(NodeId node, Instant now) {
  if (heard_directly_at_.size() >= max_remembered && !heard_directly_at_.contains(node))
    heard_directly_at_.clear();
  heard_directly_at_[node] = now;
}

bool Scouting::is_direct(NodeId node, Instant now) const {
  const auto heard = heard_directly_at_.find(node);
  return heard != heard_directly_at_.end() && now < heard->second + trust_in_direct_connection;
}

/// Makes for whichever node of the locator gives the shortest way, there and then down it. That estimate
/// falls with each hop, since the next node knows the same way.
std::optional<Hop> Scouting::next_hop(const Context& context, const Locator& buyer) const {
  const Mesh* mesh = hierarchy_.mesh();
  if (mesh == nullptr) {
    const Uplink* uplink = hierarchy_.uplink();
    return uplink != nullptr ? std::optional(Hop{uplink->parent(), uplink->delay()}) : std::nullopt;
  }
  std::optional<std::pair<Duration, Hop>> best;
  const auto consider = [&](Duration whole, const Hop& first) {
    if (!best || whole < best->first) best = {whole, first};
  };
  Duration down{};
  for (std::size_t index = 0; index < buyer.size(); down += buyer[index++].delay) {
    if (index > 0 && buyer[index].node == context.node()) consider(down, buyer[index - 1]);
    if (const auto way = mesh->way_to(buyer[index].node)) consider(way->second + down, way->first);
  }
  return best ? std::optional(best->second) : std::nullopt;
}

void Scouting::on(Context& context, Scout scout) const {
  const bool has_arrived = scout.query.buyer.node == context.node();
  const std::optional<Hop> next = has_arrived ? std::nullopt : next_hop(context, scout.buyer);
  const bool has_looped = std::ranges::count(scout.crossings, context.node(), &Crossing::node) > 0;
  if ((!has_arrived && !next) || has_looped || scout.crossings.size() >= 2 * Atlas::max_hops) return;
  Crossing& crossing = scout.crossings.emplace_back(Crossing{context.node()});
  if (const Mesh* mesh = hierarchy_.mesh()) {
    for (const NodeId node : mesh->neighbours())
      crossing.links.push_back({node, mesh->links().at(node).delay});
  }
  if (!next && is_direct(scout.crossings.front().node, context.now())) return;
  if (!next) return arrive(context, std::move(scout));
  crossing.links.push_back(*next);
  context.relay({}, address_at(next->node, kinds::cluster), scout);
}

/// The query goes to the node once more, along the path, which its courier learns from that packet.
void Scouting::arrive(Context& context, Scout scout) {
  const std::optional<Path> path = cheapest_path(graph_of(scout.crossings, context.node()));
  if (!path || path->nodes.size() <= 2) return;
  context.tally("path found");
  std::vector<NodeId>& relays = scout.query.way.relays;
  relays.assign(path->nodes.rbegin() + 1, path->nodes.rend() - 1);
  context.notify(context.local(kinds::container), UsePath{path->nodes.front(), relays});
  context.notify(address_at(path->nodes.front(), kinds::resource), scout.query);
}

}  // namespace souk
