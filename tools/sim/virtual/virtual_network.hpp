// A network that delays, loses, repeats and reorders packets, and each node's transport on it.
#pragma once

#include <set>
#include <unordered_map>

#include "platform/delivery/transport.hpp"
#include "platform/membership/roster.hpp"
#include "tools/sim/virtual/world.hpp"

namespace souk::sim {

class VirtualTransport;

struct NetworkFaults {
  /// Probabilities for each packet.
  double loss = 0;
  double repeat = 0;
  /// The most that is added to a packet's delay at random, which reorders packets.
  Duration jitter{};
};

struct Traffic {
  std::uint64_t packets = 0;
  std::uint64_t bytes = 0;
};

class VirtualNetwork {
 public:
  /// How long a sender goes on trusting a connection that has broken.
  static constexpr Duration doubt_after = 2s;

  explicit VirtualNetwork(World& world) : world_(world) {}

  /// Drops packets in that one direction. The nodes may still reach each other through a gateway.
  void cut(NodeId from, NodeId to) { cuts_.try_emplace({from, to}, world_.now()); }
  void mend(NodeId from, NodeId to) { cuts_.erase({from, to}); }
  /// Drops all packets to and from the node.
  void isolate(NodeId node);
  void reconnect(NodeId node) { ports_[node].isolated_since = intact; }
  /// Undoes every cut and isolation.
  void heal();

  Traffic traffic() const { return traffic_; }
  Traffic sent_by(NodeId node) const;
  Traffic received_by(NodeId node) const;

  std::function<Duration(NodeId from, NodeId to)> delay = [](NodeId, NodeId) { return 200us; };
  /// If set, nodes for which it is false have no way to connect, and know that at once.
  std::function<bool(NodeId from, NodeId to)> connects;
  /// If set, it is shown every packet that is sent.
  std::function<void(const Bytes&)> tap;
  NetworkFaults faults;

 private:
  friend class VirtualTransport;

  static constexpr WorldTime intact = WorldTime::max();

  struct Port {
    /// Null while the node is down.
    VirtualTransport* transport = nullptr;
    WorldTime down_since = -doubt_after;
    WorldTime isolated_since = intact;
    Traffic sent;
    Traffic received;
  };

  /// Returns what the sender believes about the connection.
  bool carry(NodeId from, NodeId to, const Bytes& packet);
  void arrive(NodeId from, NodeId to, const Bytes& packet);
  WorldTime cut_since(NodeId from, NodeId to) const;

  World& world_;
  std::unordered_map<NodeId, Port> ports_;
  std::map<std::pair<NodeId, NodeId>, WorldTime> cuts_;
  Traffic traffic_;
};

/// Dials the members whose roster entry has an endpoint. It reaches others once they have dialled in.
class VirtualTransport final : public Transport {
 public:
  using PacketHandler = std::function<void(NodeId, const Bytes&)>;

  VirtualTransport(VirtualNetwork& network, const Roster& roster, PacketHandler on_packet);
  VirtualTransport(const VirtualTransport&) = delete;
  VirtualTransport& operator=(const VirtualTransport&) = delete;
  ~VirtualTransport() override;

  bool send(NodeId node, const Bytes& packet) override;

 private:
  friend class VirtualNetwork;

  bool can_dial(NodeId node) const;
  void receive(NodeId node, const Bytes& packet);

  VirtualNetwork& network_;
  const Roster& roster_;
  PacketHandler on_packet_;
  /// The nodes that cannot be dialled and have a connection to this one.
  std::set<NodeId> callers_;
  std::set<NodeId> called_;
};

}  // namespace souk::sim
