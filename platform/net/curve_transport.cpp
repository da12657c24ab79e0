#include "platform/net/curve_transport.hpp"

#include <fmt/core.h>

#include <zmq_addon.hpp>

#include "platform/net/listen_address.hpp"
#include "platform/net/socket.hpp"

namespace souk {
namespace {

constexpr const char* zap_endpoint = "inproc://zeromq.zap.01";
constexpr int zap_enforce_domain = 93;  // in libzmq 4.3, but named only by its draft header
constexpr int max_queued_packets = 256;
constexpr Duration ping_interval = 1s;
constexpr Duration doubt_after = 2s;
/// Routers try a new node every few seconds, so connections that have served their turn must not pile up.
constexpr Duration idle_lifetime = 20s;
constexpr Duration unanswered_lifetime = 4s;

std::string peer_key(zmq::message_t& payload) {
  const char* key = zmq_msg_gets(payload.handle(), "User-Id");
  return key != nullptr ? key : "";
}

int port_of(const std::string& tcp_endpoint) {
  return std::stoi(tcp_endpoint.substr(tcp_endpoint.rfind(':') + 1));
}

/// Where the other nodes last knew this one to listen; 0 if it did not.
int former_port(const Roster& roster) {
  const Member* own = roster.find(roster.self());
  if (own == nullptr) return 0;
  const std::vector<std::string> endpoints = own->contact.endpoints_from(own->contact.host);
  return !endpoints.empty() && endpoints.front().starts_with("tcp://") ? port_of(endpoints.front()) : 0;
}

}  // namespace

CurveTransport::CurveTransport(KeyPair keys, const std::string& listen, const Roster& roster, Poller& poller)
    : keys_(std::move(keys)),
      contact_{.key = keys_.public_key, .host = host_name()},
      roster_(roster),
      poller_(poller) {
  authenticator_ = std::make_unique<PolledSocket>(zmq::socket_type::rep, poller,
                                                  [this](Frames& request) { authenticate(request); });
  authenticator_->raw().bind(zap_endpoint);

  listener_ = std::make_unique<PolledSocket>(zmq::socket_type::router, poller,
                                             [this](Frames& frames) { on_inbound(frames); });
  zmq::socket_t& socket = listener_->raw();
  socket.set(zmq::sockopt::curve_server, true);
  socket.set(zmq::sockopt::curve_secretkey, keys_.secret_key);
  // Were the authenticator ever missing, these two would refuse everyone and not admit everyone.
  socket.set(zmq::sockopt::zap_domain, "souk");
  socket.set(zmq::sockopt::integral_option<zap_enforce_domain, int, true>{}, true);
  socket.set(zmq::sockopt::router_mandatory, true);
  socket.set(zmq::sockopt::maxmsgsize, std::int64_t{max_packet_size});
  socket.set(zmq::sockopt::sndhwm, max_queued_packets);
  socket.set(zmq::sockopt::rcvhwm, max_queued_packets);
  socket.set(zmq::sockopt::handshake_ivl, 10'000);
  socket.set(zmq::sockopt::backlog, 1024);
  detect_dead_connections(socket);
  listen_on(listen);
}

// Closing alone would free the name later, on another thread, and a successor could not count on binding it.
CurveTransport::~CurveTransport() { zmq_unbind(authenticator_->raw().handle(), zap_endpoint); }

void CurveTransport::listen_on(const std::string& listen) {
  zmq::socket_t& socket = listener_->raw();
  if (listen.empty()) {
    contact_.loopback = fmt::format("ipc://@souk-{:x}", static_cast<std::uint64_t>(roster_.self()));
    if (zmq_bind(socket.handle(), contact_.loopback.c_str()) == 0) return;
    throw Error(Fault::operation,
                "a node with this directory's key is running on this host already; stop it first");
  }
  auto [hosts, port] = resolve_listen_address(listen);
  for (const std::string& host : hosts) {
    const std::string endpoint = fmt::format("tcp://{}:{}", host, port);
    allow_address_family_of(socket, endpoint);
    // If two nodes both came back on new ports, neither would find the other.
    const bool keeps_port =
        port == 0 &&
        zmq_bind(socket.handle(), fmt::format("tcp://{}:{}", host, former_port(roster_)).c_str()) == 0;
    if (!keeps_port && zmq_bind(socket.handle(), endpoint.c_str()) != 0) {
      // A name may have addresses that this host cannot use, such as IPv6 ones where that is off.
      if (errno != EADDRINUSE && errno != EACCES) continue;
      throw Error(Fault::operation, fmt::format("cannot listen on {}: {}; choose another port with --listen",
                                                listen, errno_text(errno)));
    }
    port = port_of(socket.get(zmq::sockopt::last_endpoint));
    for (const std::string& reachable : reachable_hosts(host)) {
      (is_loopback(reachable) ? contact_.loopback : contact_.endpoints.emplace_back()) =
          fmt::format("tcp://{}:{}", reachable, port);
    }
  }
  if (contact_.loopback.empty() && contact_.endpoints.empty()) {
    throw Error(Fault::input,
                fmt::format("cannot listen on {}: that is not an address of this host", listen));
  }
}

void CurveTransport::deliver_to(PacketHandler on_packet, Gate& gate) {
  on_packet_ = std::move(on_packet);
  gate_ = &gate;
}

/// ZAP (ZeroMQ RFC 27): version, request id, domain, address, routing id, mechanism, key.
void CurveTransport::authenticate(Frames& request) {
  KeyText key;
  if (request.size() == 7 && request[5].to_string_view() == "CURVE" && request[6].size() == 32) {
    key.resize(key_length);
    zmq_z85_encode(key.data(), request[6].data<std::uint8_t>(), 32);
  }
  const bool admitted =
      roster_.admits_node(key) || roster_.admits_login(key) || roster_.admits_guest(key, clock_.wall());
  const std::array<std::string_view, 6> reply{
      "1.0", request.at(1).to_string_view(), admitted ? "200" : "400", "", key, ""};
  std::vector<zmq::const_buffer> frames;
  std::ranges::transform(reply, std::back_inserter(frames),
                         [](std::string_view frame) { return zmq::buffer(frame); });
  zmq::send_multipart(authenticator_->raw(), frames);
}

void CurveTransport::on_inbound(Frames& frames) {
  const KeyText key = peer_key(frames.back());
  const TaggedMessage message({frames.begin() + 1, frames.end()});
  if (message.tag() == Tag::call) {
    const auto reply = [this, route = frames.front().to_string()](const Bytes& answer) {
      listener_->send(route, answer, Tag::call);
    };
    return gate_->accept(reply, message.bytes(), key);
  }

  // Checked for each message, since a connection may outlive its node's membership.
  if (!roster_.admits_node(key)) return;
  const NodeId node = node_id_of(key);
  inbound_[node] = frames.front().to_string_view();
  if (message.tag() == Tag::ping) listener_->send(inbound_[node], {}, Tag::pong);
  if (message.tag() == Tag::packet) on_packet_(node, message.bytes());
}

void CurveTransport::on_outbound(NodeId node, const Frames& frames) {
  Outbound& outbound = outbound_.at(node);
  if (!std::exchange(outbound.answered, true)) --next_endpoint_[node];
  outbound.last_heard = outbound.last_used = clock_.now();
  outbound.unanswered_since = never;
  const TaggedMessage message(frames);
  if (message.tag() == Tag::packet && !roster_.is_removed(node)) on_packet_(node, message.bytes());
}

bool CurveTransport::send(NodeId node, const Bytes& packet) {
  const Instant now = clock_.now();
  close_idle(now);
  const auto inbound = inbound_.find(node);
  Outbound* outbound =
      inbound == inbound_.end() || outbound_.contains(node) ? tend_outbound(node, now) : nullptr;
  if (outbound != nullptr && outbound->answered && outbound->unanswered_since > now - doubt_after) {
    return outbound->socket->send(packet, Tag::packet);
  }
  if (inbound != inbound_.end()) {
    if (listener_->send(inbound->second, packet, Tag::packet)) return true;
    inbound_.erase(inbound);
    return send(node, packet);
  }
  if (outbound != nullptr) outbound->socket->send(packet, Tag::packet);
  return false;
}

/// Dials, pings and dials again as needed. Returns null for a node with no address that could work.
CurveTransport::Outbound* CurveTransport::tend_outbound(NodeId node, Instant now) {
  const Member* member = roster_.find(node);
  if (member == nullptr) return nullptr;
  std::vector<std::string> endpoints = member->contact.endpoints_from(contact_.host);
  if (endpoints.empty()) return nullptr;
  Outbound& outbound = outbound_[node];
  if (outbound.endpoints != endpoints && !outbound.answered) outbound = {};
  // ZeroMQ reconnects by itself, but not after a refusal, and never to another address.
  const Duration patience = outbound.answered ? 10s : outbound.attempts <= 2 * endpoints.size() ? 1s : 3s;
  if (!outbound.socket || outbound.unanswered_since < now - patience ||
      (outbound.endpoints != endpoints && outbound.unanswered_since < now - doubt_after)) {
    outbound.endpoints = std::move(endpoints);
    redial(node, outbound, member->contact.key);
  }
  outbound.last_used = now;
  if (std::max(outbound.last_heard, outbound.pinged_at) + ping_interval <= now) {
    outbound.socket->send({}, Tag::ping);
    outbound.pinged_at = now;
    outbound.unanswered_since = std::min(outbound.unanswered_since, now);
  }
  return &outbound;
}

void CurveTransport::redial(NodeId node, Outbound& outbound, const KeyText& key) {
  outbound = {.endpoints = std::move(outbound.endpoints), .attempts = outbound.attempts + 1};
  outbound.socket = std::make_unique<PolledSocket>(
      zmq::socket_type::dealer, poller_, [this, node](Frames& frames) { on_outbound(node, frames); });
  outbound.socket->raw().set(zmq::sockopt::sndhwm, max_queued_packets);
  outbound.socket->raw().set(zmq::sockopt::rcvhwm, max_queued_packets);
  dial(outbound.socket->raw(), outbound.endpoints[next_endpoint_[node]++ % outbound.endpoints.size()], key,
       keys_);
}

void CurveTransport::close_idle(Instant now) {
  if (now < close_idle_at_) return;
  close_idle_at_ = now + 1s;
  std::erase_if(outbound_, [&](const auto& entry) {
    return entry.second.last_used + (entry.second.answered ? idle_lifetime : unanswered_lifetime) < now;
  });
}

}  // namespace souk
