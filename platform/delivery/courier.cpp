#include "platform/delivery/courier.hpp"

#include "platform/core/log.hpp"

namespace souk {
namespace {

constexpr std::uint8_t max_gateways = 8;
constexpr std::size_t max_path = 128;
/// After this long without a packet by a path, the gateways are tried beside it.
constexpr Duration trust_in_path = 4s;
constexpr Duration path_lifetime = 2min;

}  // namespace

Link& Courier::link_to(NodeId node) {
  Link& link = links_.try_emplace(node, incarnation_).first->second;
  if (touched_.insert(node).second) alarms_.erase({link.deadline(), node});
  return link;
}

void Courier::send(Envelope envelope, Delivery delivery) {
  Link& link = link_to(envelope.to.node);
  link.queue(std::move(envelope), delivery);
}

void Courier::relay(std::vector<NodeId> path, Envelope envelope) {
  Packet packet{
      .source = roster_.self(), .destination = envelope.to.node, .path = std::move(path), .bare = true};
  packet.notices.push_back(std::move(envelope));
  transmit_along_path(packet);
}

void Courier::use_path(NodeId node, std::vector<NodeId> path, Instant now) {
  paths_[node] = {std::move(path), now};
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
    const std::size_t passed = packet->relays++;
    if (passed < std::min(packet->path.size(), max_path)) transmit_along_path(*packet);
    if (packet->path.empty() && !packet->bare && passed < max_gateways) transmit(*packet, now);
  } else if (packet->bare) {
    arrivals.envelopes = std::move(packet->notices);
  } else {
    if (!packet->path.empty()) use_path(source, {packet->path.rbegin(), packet->path.rend()}, now);
    if (link_to(source).accept(std::move(*packet), now, arrivals.envelopes)) arrivals.restarted = source;
  }
  return arrivals;
}

void Courier::flush(Instant now) {
  while (!alarms_.empty() && alarms_.begin()->first <= now) link_to(alarms_.begin()->second);
  for (const NodeId node : std::exchange(touched_, {})) {
    Link& link = links_.at(node);
    for (Packet& packet : link.take_packets(now)) {
      packet.source = roster_.self();
      packet.destination = node;
      transmit(packet, now);
    }
    if (link.deadline() != never) alarms_.emplace(link.deadline(), node);
  }
}

Instant Courier::deadline() const {
  Instant earliest = alarms_.empty() ? never : alarms_.begin()->first;
  for (const NodeId node : touched_) earliest = std::min(earliest, links_.at(node).deadline());
  return earliest;
}

void Courier::transmit_along_path(const Packet& packet) {
  transport_.send(packet.relays < packet.path.size() ? packet.path[packet.relays] : packet.destination,
                  pack(packet));
}

void Courier::transmit(Packet& packet, Instant now) {
  const Bytes bytes = pack(packet);
  if (transport_.send(packet.destination, bytes)) return;
  const auto known = packet.relays == 0 ? paths_.find(packet.destination) : paths_.end();
  if (known != paths_.end()) {
    packet.path = known->second.relays;
    transmit_along_path(packet);
    if (now < known->second.worked_at + trust_in_path) return;
    if (now > known->second.worked_at + path_lifetime) paths_.erase(known);
  }
  // A node that cannot be dialled stays connected to its gateway, so a way to it leads through there.
  std::set<NodeId> tried{roster_.self(), packet.source, packet.destination};
  for (NodeId hop = packet.destination; tried.size() < max_gateways;) {
    const Member* member = roster_.find(hop);
    const bool leads_on = member != nullptr && !tried.contains(member->gateway);
    hop = leads_on ? member->gateway : roster_.own().gateway;
    if (!tried.insert(hop).second || transport_.send(hop, bytes)) return;
  }
}

}  // namespace souk
