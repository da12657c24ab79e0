// The transport between real nodes: ZeroMQ ROUTER and DEALER sockets, encrypted and admitted by key.
#pragma once

#include <memory>

#include "platform/delivery/transport.hpp"
#include "platform/net/gate.hpp"
#include "platform/net/keys.hpp"

namespace zmq {
class message_t;
}

namespace souk {

class PolledSocket;

class CurveTransport final : public Transport {
 public:
  using PacketHandler = std::function<void(NodeId, std::string_view)>;

  /// `listen` is HOST:PORT, or empty to accept connections from this host only. Throws Error.
  CurveTransport(KeyPair keys, const std::string& listen, const Roster& roster, Poller& poller);
  ~CurveTransport() override;

  const Contact& contact() const { return contact_; }
  /// Must be called before the poller first waits.
  void deliver_to(PacketHandler on_packet, Gate& gate);

  bool send(NodeId node, const Bytes& packet) override;

 private:
  struct Outbound {
    std::unique_ptr<PolledSocket> socket;
    std::vector<std::string> endpoints;
    std::size_t attempts = 0;
    bool answered = false;
    Instant last_used;
    Instant last_heard;
    Instant pinged_at;
    Instant unanswered_since = never;
  };

  void listen_on(const std::string& listen);
  void authenticate(std::vector<zmq::message_t>& request);
  void on_inbound(std::vector<zmq::message_t>& frames);
  void on_outbound(NodeId node, const std::vector<zmq::message_t>& frames);
  Outbound* tend_outbound(NodeId node, Instant now);
  void redial(NodeId node, Outbound& outbound, const KeyText& key);
  void close_idle(Instant now);

  KeyPair keys_;
  Contact contact_;
  const Roster& roster_;
  Poller& poller_;
  HostClock clock_;
  PacketHandler on_packet_;
  Gate* gate_ = nullptr;

  std::unique_ptr<PolledSocket> authenticator_;
  std::unique_ptr<PolledSocket> listener_;
  /// The ROUTER's own name for each node's latest connection. A peer has no say in whose it is.
  std::map<NodeId, std::string> inbound_;
  std::map<NodeId, Outbound> outbound_;
  /// Outlives the connection, so that the next one starts at the address that worked, or at an untried one.
  std::map<NodeId, std::size_t> next_endpoint_;
  Instant close_idle_at_;
};

}  // namespace souk
