// A ZeroMQ socket on the event loop. Only this folder includes ZeroMQ's headers.
#pragma once

#include <functional>
#include <zmq.hpp>

#include "platform/core/poller.hpp"
#include "platform/delivery/transport.hpp"
#include "platform/net/keys.hpp"

namespace souk {

using Frames = std::vector<zmq::message_t>;

/// The last byte of each message between nodes.
enum class Tag : char { packet = 'P', ping = '?', pong = '!', call = 'C' };

zmq::context_t& zmq_context();
zmq::message_t tagged(std::string_view bytes, Tag tag);
/// Nothing for an empty message.
std::optional<std::pair<std::string_view, Tag>> untagged(const zmq::message_t& message);

/// A call goes in as many frames as keep each below a packet's size. Never blocks, and may drop it.
void send_call(zmq::socket_t& dealer, std::string_view call);
/// From what a ROUTER received. Nothing unless it is a call, and no larger than one may be.
std::optional<Bytes> joined_call(const Frames& frames);

/// Connects as a CURVE client, which sends nothing to a server without the key `server_key`.
void dial(zmq::socket_t& socket, const std::string& endpoint, const KeyText& server_key, const KeyPair& own);

/// Without this, ZeroMQ cannot use IPv6 addresses; with it always on, hosts that lack IPv6 cannot use any.
void allow_address_family_of(zmq::socket_t& socket, const std::string& endpoint);
/// Makes the kernel end a connection whose other end has silently gone.
void detect_dead_connections(zmq::socket_t& socket);

class PolledSocket {
 public:
  PolledSocket(zmq::socket_type type, Poller& poller, std::function<void(Frames&)> on_message);
  PolledSocket(const PolledSocket&) = delete;
  PolledSocket& operator=(const PolledSocket&) = delete;
  ~PolledSocket() { poller_.forget(descriptor_); }

  zmq::socket_t& raw() { return socket_; }
  /// Never blocks. Returns false if the message was dropped.
  bool send(zmq::message_t message);
  bool send(std::string_view first_frame, zmq::message_t message);

 private:
  void receive_available();

  zmq::socket_t socket_;
  int descriptor_;
  Poller& poller_;
  std::function<void(Frames&)> on_message_;
};

}  // namespace souk
