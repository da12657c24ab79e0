#include "platform/net/subscriber.hpp"

#include <zmq_addon.hpp>

#include "platform/net/socket.hpp"

namespace souk {

Subscriber::Subscriber(const std::string& endpoint, const std::string& prefix)
    : socket_(std::make_unique<zmq::socket_t>(zmq_context(), zmq::socket_type::sub)) {
  socket_->set(zmq::sockopt::linger, 0);
  socket_->set(zmq::sockopt::subscribe, prefix);
  socket_->connect(endpoint);
}

Subscriber::~Subscriber() = default;

std::optional<Bytes> Subscriber::receive(Duration timeout) try {
  socket_->set(zmq::sockopt::rcvtimeo, static_cast<int>(timeout / 1ms));
  Frames frames;
  if (!zmq::recv_multipart(*socket_, std::back_inserter(frames))) return std::nullopt;
  return frames.back().to_string();
} catch (const zmq::error_t& error) {
  if (error.num() != EINTR) throw;
  return std::nullopt;
}

}  // namespace souk
