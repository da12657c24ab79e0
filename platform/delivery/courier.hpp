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
  /// `neighbour` is the node whose key the connection was made with.
  Arrivals accept(NodeId neighbour, std::string_view bytes, Instant now);
  /// Sends what has queued up for each peer, in as few packets as it takes.
  void flush(Instant now);
  Instant deadline() const;

 private:
  Link& link_to(NodeId node);
  std::optional<Packet> open(NodeId neighbour, std::string_view bytes);
  void transmit(const Packet& packet);

  const Roster& roster_;
  Incarnation incarnation_;
  Transport& transport_;
  std::map<NodeId, Link> links_;
  /// The links with something to send, now or later.
  std::set<NodeId> busy_;
  std::set<NodeId> warned_about_;
};

}  // namespace souk
