#include "platform/net/caller.hpp"

#include <fmt/core.h>

#include <atomic>
#include <zmq_addon.hpp>

#include "platform/net/socket.hpp"

namespace souk {

struct Caller::Sockets {
  zmq::socket_t dealer{zmq_context(), zmq::socket_type::dealer};
  zmq::socket_t monitor;

  Sockets() { dealer.set(zmq::sockopt::linger, 0); }
  Sockets(const Sockets&) = delete;
  Sockets& operator=(const Sockets&) = delete;
  // An event for a monitor that has closed would block ZeroMQ's thread for good.
  ~Sockets() { zmq_socket_monitor(dealer.handle(), nullptr, 0); }
};

Caller::Caller(const std::string& local_endpoint) : sockets_(std::make_unique<Sockets>()) {
  sockets_->dealer.set(zmq::sockopt::reconnect_ivl, 5);
  sockets_->dealer.set(zmq::sockopt::reconnect_ivl_max, 100);
  sockets_->dealer.connect(local_endpoint);
}

Caller::Caller(const std::string& endpoint, const KeyText& node_key, const KeyPair& own)
    : sockets_(std::make_unique<Sockets>()) {
  static std::atomic<int> monitors = 0;
  const std::string events = fmt::format("inproc://caller-{}", ++monitors);
  zmq_socket_monitor(sockets_->dealer.handle(), events.c_str(),
                     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                         ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL);
  sockets_->monitor = zmq::socket_t(zmq_context(), zmq::socket_type::pair);
  sockets_->monitor.connect(events);
  dial(sockets_->dealer, endpoint, node_key, own);
}

Caller::~Caller() = default;

std::uint64_t Caller::send(const Envelope& question) {
  send_call(sockets_->dealer, pack(Call{++calls_, question}));
  return calls_;
}

std::optional<Envelope> Caller::receive(std::uint64_t number, Duration timeout) try {
  const HostClock clock;
  const Instant deadline = clock.now() + timeout;
  std::array<zmq::pollitem_t, 2> items{
      {{sockets_->dealer.handle(), 0, ZMQ_POLLIN, 0}, {sockets_->monitor.handle(), 0, ZMQ_POLLIN, 0}}};
  while (!refused_ && clock.now() < deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - clock.now());
    zmq::poll(items.data(), sockets_->monitor ? 2 : 1, std::max(left, 0ms));
    if (items[1].revents != 0) read_event();
    zmq::message_t message;
    if (items[0].revents == 0 || !sockets_->dealer.recv(message, zmq::recv_flags::dontwait)) continue;
    const auto content = untagged(message);
    if (!content || content->second != Tag::call) continue;
    auto answer = unpack<Call>(content->first);
    if (answer.number == number) return std::move(answer.envelope);
  }
  return std::nullopt;
} catch (const zmq::error_t& error) {
  if (error.num() != EINTR) throw;
  return std::nullopt;
}

void Caller::read_event() {
  Frames frames;
  if (!zmq::recv_multipart(sockets_->monitor, std::back_inserter(frames))) return;
  std::uint16_t event = 0;
  std::memcpy(&event, frames.front().data(), sizeof event);
  (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH ? refused_ : met_stranger_) = true;
}

}  // namespace souk
