#include "platform/net/caller.hpp"

#include <fmt/core.h>

#include <atomic>
#include <zmq_addon.hpp>

#include "platform/net/socket.hpp"

namespace souk {

struct CurveCaller::Sockets {
  zmq::socket_t dealer{zmq_context(), zmq::socket_type::dealer};
  zmq::socket_t monitor;

  Sockets() { dealer.set(zmq::sockopt::linger, 0); }
  Sockets(const Sockets&) = delete;
  Sockets& operator=(const Sockets&) = delete;
  // An event for a monitor that has closed would block ZeroMQ's thread for good.
  ~Sockets() { zmq_socket_monitor(dealer.handle(), nullptr, 0); }
};

CurveCaller::CurveCaller(const std::string& endpoint, const KeyText& node_key, const KeyPair& own)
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

CurveCaller::~CurveCaller() = default;

std::uint64_t CurveCaller::send(const Envelope& question) {
  send_tagged(sockets_->dealer, pack(Call{++calls_, question}), Tag::call);
  return calls_;
}

std::optional<Envelope> CurveCaller::receive(std::uint64_t number, Duration timeout) try {
  const HostClock clock;
  const Instant deadline = clock.now() + timeout;
  std::array<zmq::pollitem_t, 2> items{
      {{sockets_->dealer.handle(), 0, ZMQ_POLLIN, 0}, {sockets_->monitor.handle(), 0, ZMQ_POLLIN, 0}}};
  while (!refused_ && clock.now() < deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - clock.now());
    zmq::poll(items.data(), items.size(), std::max(left, 0ms));
    if (items[1].revents != 0) read_event();
    Frames frames;
    if (items[0].revents != 0)
      std::ignore =
          zmq::recv_multipart(sockets_->dealer, std::back_inserter(frames), zmq::recv_flags::dontwait);
    const TaggedMessage message(frames);
    if (message.tag() != Tag::call) continue;
    auto answer = unpack<Call>(message.bytes());
    if (answer.number == number) return std::move(answer.envelope);
  }
  return std::nullopt;
} catch (const zmq::error_t& error) {
  if (error.num() != EINTR) throw;
  return std::nullopt;
}

void CurveCaller::read_event() {
  Frames frames;
  if (!zmq::recv_multipart(sockets_->monitor, std::back_inserter(frames))) return;
  std::uint16_t event = 0;
  std::memcpy(&event, frames.front().data(), sizeof event);
  (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH ? refused_ : met_stranger_) = true;
}

}  // namespace souk
