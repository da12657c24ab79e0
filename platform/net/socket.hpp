// A ZeroMQ socket on the event loop. Only this folder includes ZeroMQ's headers.
#pragma once

#include <functional>
#include <span>
#include <zmq.hpp>

#include "platform/core/poller.hpp"
#include "platform/delivery/transport.hpp"
#include "platform/net/keys.hpp"

namespace souk {

using Frames = std::vector<zmq::message_t>;

/// The last byte of each message between nodes.
enum class Tag : char { packet = 'P', ping = '?', pong = '!', call = 'C' };

zmq::context_t& zmq_context();

/// Never blocks, and returns false if the message was dropped. A long one goes in several frames, so that the
/// receiver decrypts one while the sender encrypts the next.
bool send_tagged(zmq::socket_t& socket, std::string_view bytes, Tag tag);

class TaggedMessage {
 public:
  /// The frames must outlive it. With more bytes than a message with their tag may have, it has no tag.
  explicit TaggedMessage(std::span<const zmq::message_t> frames);

  Tag tag() const { return tag_; }
  std::string_view bytes() const { return joined_.empty() ? last_ : joined_; }

 private:
  Tag tag_{};
  std::string_view last_;
  Bytes joined_;
};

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
  bool send(std::string_view bytes, Tag tag);
  bool send(std::string_view route, std::string_view bytes, Tag tag);
  bool send(std::string_view topic, zmq::message_t message);

 private:
  bool send_first_frame(std::string_view frame);
  void receive_available();

  zmq::socket_t socket_;
  int descriptor_;
  Poller& poller_;
  std::function<void(Frames&)> on_message_;
};

}  // namespace souk
