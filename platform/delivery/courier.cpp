#include "platform/delivery/courier.hpp"

#include "platform/core/log.hpp"

namespace souk {
namespace {

constexpr std::uint8_t max_relays = 4;

}  // namespace

Link& Courier::link_to(NodeId node) {
  busy_.insert(node);
  return links_.try_emplace(node, incarnation_).first->second;
}

void Courier::send(Envelope envelope, Delivery delivery) {
  Link& link = link_to(envelope.to.node);
  link.queue(std::move(envelope), delivery);
}

std::optional<Packet> Courier::open(NodeId neighbour, std::string_view bytes) {
  std::string complaint;
  std::uint32_t protocol = protocol_version;
  try {
    try {
      auto packet = unpack<Packet>(bytes);
      protocol = packet.protocol;
      if (protocol == protocol_version) return packet;
    } catch (const DecodeError& error) {
      complaint = error.what();
      protocol = unpack<PacketVersion>(bytes).protocol;
    }
  } catch (const DecodeError&) {
    complaint = "it is not a packet";
  }
  if (protocol != protocol_version) {
    complaint =
        fmt::format("it speaks protocol {} and this node {}; upgrade the older", protocol, protocol_version);
  }
  if (warned_about_.insert(neighbour).second) {
    log_warning("ignoring what node {} sends: {}", roster_.name_of(neighbour), complaint);
  }
  return std::nullopt;
}

Courier::Arrivals Courier::accept(NodeId neighbour, std::string_view bytes, Instant now) {
  Arrivals arrivals;
  std::optional<Packet> packet = open(neighbour, bytes);
  if (!packet) return arrivals;
  if (packet->relays == 0) packet->source = neighbour;
  const NodeId source = packet->source;
  if (source == roster_.self() || roster_.is_removed(source)) return arrivals;
  if (packet->destination != roster_.self()) {
    if (packet->relays++ < max_relays) transmit(*packet);
  } else if (link_to(source).accept(std::move(*packet), now, arrivals.envelopes)) {
    arrivals.restarted = source;
  }
  return arrivals;
}

void Courier::flush(Instant now) {
  std::erase_if(busy_, [&](NodeId node) {
    Link& link = links_.at(node);
    for (Packet& packet : link.take_packets(now)) {
      packet.source = roster_.self();
      packet.destination = node;
      transmit(packet);
    }
    return link.deadline() == never;
  });
}

Instant Courier::deadline() const {
  Instant earliest = never;
  for (const NodeId node : busy_) earliest = std::min(earliest, links_.at(node).deadline());
  return earliest;
}

/// A node that cannot be dialled stays connected to its gateway, so the way to it leads through there.
void Courier::transmit(const Packet& packet) {
  const Bytes bytes = pack(packet);
  std::set<NodeId> tried{roster_.self(), packet.source};
  for (NodeId hop = packet.destination; tried.insert(hop).second && !transport_.send(hop, bytes);) {
    const Member* member = roster_.find(hop);
    hop = member != nullptr && member->gateway != hop ? member->gateway : roster_.own().gateway;
  }
}

}  // namespace souk
