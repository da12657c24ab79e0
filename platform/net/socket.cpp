#include "platform/net/socket.hpp"

#include <zmq_addon.hpp>

#include "platform/net/call.hpp"

namespace souk {
namespace {

constexpr int messages_per_turn = 256;
constexpr int max_sockets = 16'384;

}  // namespace

zmq::context_t& zmq_context() {
  // Never destroyed: closing it at exit would only wait for threads that have nothing left to do.
  static auto* const context = new zmq::context_t(1, max_sockets);
  return *context;
}

zmq::message_t tagged(std::string_view bytes, Tag tag) {
  zmq::message_t message(bytes.size() + 1);
  *std::copy(bytes.begin(), bytes.end(), message.data<char>()) = static_cast<char>(tag);
  return message;
}

std::optional<std::pair<std::string_view, Tag>> untagged(const zmq::message_t& message) {
  const std::string_view bytes = message.to_string_view();
  if (bytes.empty()) return std::nullopt;
  return std::pair(bytes.substr(0, bytes.size() - 1), static_cast<Tag>(bytes.back()));
}

void send_call(zmq::socket_t& dealer, std::string_view call) {
  constexpr std::size_t piece = max_packet_size / 2;
  for (; call.size() > piece; call.remove_prefix(piece)) {
    if (!dealer.send(zmq::buffer(call.substr(0, piece)),
                     zmq::send_flags::dontwait | zmq::send_flags::sndmore))
      return;
  }
  std::ignore = dealer.send(tagged(call, Tag::call), zmq::send_flags::dontwait);
}

std::optional<Bytes> joined_call(const Frames& frames) {
  const auto last = untagged(frames.back());
  std::size_t size = 0;
  for (const zmq::message_t& frame : frames) size += frame.size();
  if (!last || last->second != Tag::call || size > max_call_size) return std::nullopt;
  Bytes call;
  call.reserve(size);
  for (std::size_t index = 1; index + 1 < frames.size(); ++index) call += frames[index].to_string_view();
  call += last->first;
  return call;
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

bool PolledSocket::send(zmq::message_t message) {
  // ZMQ_FD signals only an edge, and a send can swallow it.
  poller_.revisit(descriptor_);
  return socket_.send(message, zmq::send_flags::dontwait).has_value();
}

bool PolledSocket::send(std::string_view first_frame, zmq::message_t message) try {
  poller_.revisit(descriptor_);
  return socket_.send(zmq::buffer(first_frame), zmq::send_flags::dontwait | zmq::send_flags::sndmore) &&
         send(std::move(message));
} catch (const zmq::error_t& error) {
  if (error.num() != EHOSTUNREACH) throw;
  return false;
}

}  // namespace souk
