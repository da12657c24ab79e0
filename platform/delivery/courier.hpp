// Delivers envelopes to other nodes over a transport, and relays for nodes that cannot be dialled.
#pragma once

#include <map>
#include <set>

#include "platform/delivery/link.hpp"
#include "platform/delivery/transport.hpp"
#include "platform/membership/roster.hpp"

namespace souk {

class Courier {
 public:
  struct Arrivals {
    std::vector<Envelope> envelopes;
    std::optional<NodeId> restarted;
  };

  Courier(const Roster& roster, Incarnation incarnation, Transport& transport)
      : roster_(roster), incarnation_(incarnation), transport_(transport) {}

  void send(Envelope envelope, Delivery delivery);
  /// Sends a notice at once, through exactly those relays.
  void relay(std::vector<NodeId> path, Envelope envelope);
  /// The relays to use for that node while no direct connection works. It will answer the same way.
  void use_path(NodeId node, std::vector<NodeId> path, Instant now);
  /// `neighbour` is the node whose key the connection was made with.
  Arrivals accept(NodeId neighbour, std::string_view bytes, Instant now);
  /// Sends what has queued up for each peer, in as few packets as it takes.
  void flush(Instant now);
  Instant deadline() const;

 private:
  struct KnownPath {
    std::vector<NodeId> relays;
    Instant worked_at;
  };

  Link& link_to(NodeId node);
  std::optional<Packet> open(NodeId neighbour, std::string_view bytes);
  void transmit(Packet& packet, Instant now);
  void transmit_along_path(const Packet& packet);

  const Roster& roster_;
  Incarnation incarnation_;
  Transport& transport_;
  std::map<NodeId, Link> links_;
  /// The links that have been used since the last flush, and those with something to send later.
  std::set<NodeId> touched_;
  std::set<std::pair<Instant, NodeId>> alarms_;
  std::map<NodeId, KnownPath> paths_;
  std::set<NodeId> warned_about_;
};

}  // namespace souk
