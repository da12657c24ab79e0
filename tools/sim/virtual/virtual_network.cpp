#include "tools/sim/virtual/virtual_network.hpp"

#include "platform/codec/digest.hpp"

namespace souk::sim {
namespace {

void count(Traffic& traffic, const Bytes& packet) {
  ++traffic.packets;
  traffic.bytes += packet.size();
}

}  // namespace

void VirtualNetwork::isolate(NodeId node) {
  WorldTime& since = ports_[node].isolated_since;
  since = std::min(since, world_.now());
}

void VirtualNetwork::heal() {
  cuts_.clear();
  for (auto& [node, port] : ports_) port.isolated_since = intact;
}

Traffic VirtualNetwork::sent_by(NodeId node) const {
  return ports_.contains(node) ? ports_.at(node).sent : Traffic{};
}

Traffic VirtualNetwork::received_by(NodeId node) const {
  return ports_.contains(node) ? ports_.at(node).received : Traffic{};
}

WorldTime VirtualNetwork::cut_since(NodeId from, NodeId to) const {
  const auto found = cuts_.find({from, to});
  return found == cuts_.end() ? intact : found->second;
}

bool VirtualNetwork::carry(NodeId from, NodeId to, const Bytes& packet) {
  if (connects && !connects(from, to)) return false;
  if (tap) tap(packet);
  Port& source = ports_[from];
  const Port& target = ports_[to];
  count(traffic_, packet);
  count(source.sent, packet);
  world_.note(digest(packet));

  const WorldTime blocked_since =
      std::min({source.isolated_since, target.isolated_since, target.down_since, cut_since(from, to)});
  Random& random = world_.random();
  if (blocked_since == intact && packet.size() < max_packet_size && !random.chance(faults.loss)) {
    for (int copies = random.chance(faults.repeat) ? 2 : 1; copies > 0; --copies) {
      world_.after(delay(from, to) + random.between(0s, faults.jitter),
                   [this, from, to, packet] { arrive(from, to, packet); });
    }
  }
  // A sender learns of a break from pings that go unanswered, whichever way they are lost.
  return std::min(blocked_since, cut_since(to, from)) > world_.now() - doubt_after;
}

void VirtualNetwork::arrive(NodeId from, NodeId to, const Bytes& packet) {
  Port& target = ports_.at(to);
  if (target.transport == nullptr) return;
  count(target.received, packet);
  target.transport->receive(from, packet);
}

VirtualTransport::VirtualTransport(VirtualNetwork& network, const Roster& roster, PacketHandler on_packet)
    : network_(network), roster_(roster), on_packet_(std::move(on_packet)) {
  VirtualNetwork::Port& port = network_.ports_[roster_.self()];
  port.transport = this;
  port.down_since = VirtualNetwork::intact;
}

VirtualTransport::~VirtualTransport() {
  VirtualNetwork::Port& port = network_.ports_.at(roster_.self());
  port.transport = nullptr;
  port.down_since = network_.world_.now();
  for (const NodeId node : called_) {
    if (VirtualTransport* peer = network_.ports_.at(node).transport) peer->callers_.erase(roster_.self());
  }
}

bool VirtualTransport::can_dial(NodeId node) const {
  const Member* member = roster_.find(node);
  return member != nullptr && !member->contact.endpoints.empty();
}

bool VirtualTransport::send(NodeId node, const Bytes& packet) {
  if (!can_dial(node) && !callers_.contains(node)) return false;
  if (!can_dial(roster_.self())) called_.insert(node);
  return network_.carry(roster_.self(), node, packet);
}

void VirtualTransport::receive(NodeId node, const Bytes& packet) {
  const Member* member = roster_.find(node);
  if (member == nullptr || member->removed) return;
  if (member->contact.endpoints.empty()) {
    // A packet may outlive the connection that it came by.
    const VirtualTransport* peer = network_.ports_.at(node).transport;
    if (peer != nullptr && peer->called_.contains(roster_.self())) callers_.insert(node);
  }
  on_packet_(node, packet);
}

}  // namespace souk::sim
