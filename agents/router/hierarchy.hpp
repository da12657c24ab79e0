// One node's place in the hierarchy that the nodes of a named cluster build from measured delays.
//
// A plain member (level 0) enrols with a router that is near it, or else becomes one. A router enrols with
// the nearest of a higher level; where there is none, the best ranked rises. A cluster that grows too large
// splits, and one that shrinks merges into its neighbour.
#pragma once

#include "agents/router/levels.hpp"
#include "agents/router/uplink.hpp"

namespace souk {

class Hierarchy {
 public:
  explicit Hierarchy(std::uint32_t fan_out) : fan_out_(fan_out), levels_(fan_out) {}

  void start(Context& context) { search(context, {}); }
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  /// Returns true if the summary of all under this node has changed in a way that matters.
  bool settle(Context& context);

  Levels& levels() { return levels_; }
  const Levels& levels() const { return levels_; }
  /// Null for a plain member.
  const Mesh* mesh() const { return mesh_ ? &*mesh_ : nullptr; }
  const Uplink* uplink() const { return uplink_ ? &*uplink_ : nullptr; }
  Locator locator(const Context& context) const;

 private:
  void on(Context& context, NodeId from, const Ping& question) const;
  void on(Context& context, NodeId from, const Pong& pong);
  void on(Context& context, NodeId from, const Gossip& gossip);
  void on(Context& context, NodeId from, Enrol enrolment);
  void on(Context& context, NodeId from, Enrolled answer);
  void on(Context& context, NodeId from, const Split& order);

  void search(Context& context, const std::vector<NodeId>& hints);
  void consider_router(Context& context, NodeId router, Duration delay, const Pong& pong);
  void set_parent(Context& context, std::optional<NodeId> parent, Duration delay = {});
  void rise(Context& context);
  void step_down(Context& context, std::optional<NodeId> successor);
  void replace_parent(Context& context);
  void find_parent(Context& context);
  void improve_parent(Context& context, bool on_beat);
  void merge_if_small(Context& context);
  const Beacon* nearest_router(std::uint32_t least_level) const;

  std::uint32_t fan_out_;
  Levels levels_;
  std::optional<Mesh> mesh_;
  std::optional<Uplink> uplink_;
  Sampler sampler_;
  /// The routers that a plain member has heard of while it searches, which seed its mesh if it rises.
  std::vector<NodeId> leads_;
  std::optional<Duration> nearest_lead_;
  /// The router that a split has pointed to, or that is expected to take over.
  std::optional<NodeId> suggested_;
  bool must_follow_ = false;
  /// The router that this node's cluster last merged into.
  std::optional<NodeId> successor_;
  /// The last parent to fall silent, whose beacon may linger.
  std::optional<NodeId> shunned_;
  Instant shunned_until_;
  Instant rise_at_ = never;
  Instant risen_at_;
  Instant beat_at_;
};

}  // namespace souk
