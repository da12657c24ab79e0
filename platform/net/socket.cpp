#include "platform/net/socket.hpp"

#include <zmq_addon.hpp>

#include "platform/net/call.hpp"

namespace souk {
namespace {

constexpr int messages_per_turn = 256;
constexpr std::size_t frame_size = 64 << 10;
constexpr int max_sockets = 16'384;

}  // namespace

zmq::context_t& zmq_context() {
  // Never destroyed: closing it at exit would only wait for threads that have nothing left to do.
  static auto* const context = new zmq::context_t(1, max_sockets);
  return *context;
}

bool send_tagged(zmq::socket_t& socket, std::string_view bytes, Tag tag) {
  for (; bytes.size() > frame_size; bytes.remove_prefix(frame_size)) {
    if (!socket.send(zmq::buffer(bytes, frame_size), zmq::send_flags::dontwait | zmq::send_flags::sndmore))
      return false;
  }
  zmq::message_t last(bytes.size() + 1);
  *std::copy(bytes.begin(), bytes.end(), last.data<char>()) = static_cast<char>(tag);
  return socket.send(last, zmq::send_flags::dontwait).has_value();
}

TaggedMessage::TaggedMessage(std::span<const zmq::message_t> frames) {
  std::size_t size = 0;
  for (const zmq::message_t& frame : frames) size += frame.size();
  if (frames.empty() || frames.back().empty()) return;
  last_ = frames.back().to_string_view();
  const auto tag = static_cast<Tag>(last_.back());
  if (size > (tag == Tag::call ? max_call_size : max_packet_size)) return;
  tag_ = tag;
  last_.remove_suffix(1);
  if (frames.size() == 1) return;
  joined_.reserve(size);
  for (const zmq::message_t& frame : frames) joined_ += frame.to_string_view();
  joined_.pop_back();
}

void allow_address_family_of(zmq::socket_t& socket, const std::string& endpoint) {
  socket.set(zmq::sockopt::ipv6, endpoint.starts_with("tcp://["));
}

void detect_dead_connections(zmq::socket_t& socket) {
  socket.set(zmq::sockopt::tcp_maxrt, 5000);
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, 30);
}

void dial(zmq::socket_t& socket, const std::string& endpoint, const KeyText& server_key, const KeyPair& own) {
  socket.set(zmq::sockopt::curve_serverkey, server_key);
  socket.set(zmq::sockopt::curve_publickey, own.public_key);
  socket.set(zmq::sockopt::curve_secretkey, own.secret_key);
  socket.set(zmq::sockopt::maxmsgsize, std::int64_t{max_packet_size});
  socket.set(zmq::sockopt::connect_timeout, 2000);
  detect_dead_connections(socket);
  allow_address_family_of(socket, endpoint);
  socket.connect(endpoint);
}

PolledSocket::PolledSocket(zmq::socket_type type, Poller& poller, std::function<void(Frames&)> on_message)
    : socket_(zmq_context(), type),
      descriptor_(socket_.get(zmq::sockopt::fd)),
      poller_(poller),
      on_message_(std::move(on_message)) {
  socket_.set(zmq::sockopt::linger, 0);
  poller_.watch(descriptor_, [this] { receive_available(); });
  poller_.revisit(descriptor_);
}

void PolledSocket::receive_available() {
  Frames frames;
  for (int count = 0; count < messages_per_turn; ++count, frames.clear()) {
    if (!zmq::recv_multipart(socket_, std::back_inserter(frames), zmq::recv_flags::dontwait)) return;
    on_message_(frames);
  }
  poller_.revisit(descriptor_);
}

bool PolledSocket::send(std::string_view bytes, Tag tag) {
  // ZMQ_FD signals only an edge, and a send can swallow it.
  poller_.revisit(descriptor_);
  return send_tagged(socket_, bytes, tag);
}

bool PolledSocket::send(std::string_view route, std::string_view bytes, Tag tag) {
  return send_first_frame(route) && send_tagged(socket_, bytes, tag);
}

bool PolledSocket::send(std::string_view topic, zmq::message_t message) {
  return send_first_frame(topic) && socket_.send(message, zmq::send_flags::dontwait);
}

bool PolledSocket::send_first_frame(std::string_view frame) try {
  poller_.revisit(descriptor_);
  return socket_.send(zmq::buffer(frame), zmq::send_flags::dontwait | zmq::send_flags::sndmore).has_value();
} catch (const zmq::error_t& error) {
  if (error.num() != EHOSTUNREACH) throw;
  return false;
}

}  // namespace souk
