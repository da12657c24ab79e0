// The direct links between the routers of a measured hierarchy, and the atlas that is gossiped over them.
#pragma once

#include "agents/protocol/routing_protocol.hpp"
#include "platform/container/context.hpp"
#include "routing/links.hpp"

namespace souk {

/// Whether that is another current node of this node's own named cluster.
bool is_in_own_cluster(const Context& context, NodeId node);

/// Starts a measurement of the delay to a node of this node's own named cluster.
void ping(Context& context, NodeId node);

/// Goes through the other nodes of this node's named cluster, in an order of its own.
class Sampler {
 public:
  void ping_some(Context& context, std::size_t count);

 private:
  std::uint64_t position_ = 0;
};

class Mesh {
 public:
  Mesh(Context& context, const std::vector<NodeId>& hints);

  /// A router has answered a ping.
  void meet(Context& context, NodeId node, Duration delay, const Pong& pong);
  /// A plain member has.
  void meet_member(Context& context, const Pong& pong);
  void on(Context& context, NodeId from, const Gossip& gossip);
  /// `loads` are this router's, for its own beacon.
  void settle(Context& context, std::vector<std::uint32_t> loads);
  void leave(Context& context);

  const Atlas& atlas() const { return atlas_; }
  const MeshLinks& links() const { return links_; }
  std::vector<NodeId> neighbours() const;
  NodeId place() const { return place_; }
  /// The first link on the way to a router, and the delay of the whole way.
  std::optional<std::pair<Hop, Duration>> way_to(NodeId router) const;

 private:
  void explore(Context& context);
  void refresh(Context& context);
  void drop(Context& context, NodeId node);
  void tell(Context& context, NodeId node, const std::vector<NodeId>& routers,
            std::optional<NodeId> hint = {}) const;
  std::vector<NodeId> all_routers() const;

  MeshLinks links_;
  Atlas atlas_;
  NodeId place_;
  Beacon own_;
  bool own_changed_ = false;
  Sampler sampler_;
  std::size_t pings_left_ = 0;
  std::size_t pings_at_once_ = 6;
  std::size_t answers_wanted_ = 0;
  Instant explore_at_;
  Instant refresh_at_;
  Instant quiet_until_;
};

}  // namespace souk
