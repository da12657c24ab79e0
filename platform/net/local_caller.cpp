#include "platform/net/local_caller.hpp"

#include "platform/net/local_socket.hpp"

namespace souk {
namespace {

constexpr Duration redial_interval = 2ms;

}  // namespace

std::uint64_t LocalCaller::send(const Envelope& question) {
  unsent_ = pack(Call{++calls_, question});
  send_unsent();
  return calls_;
}

void LocalCaller::send_unsent() {
  if (unsent_.empty()) return;
  if (!is_connected_) {
    Descriptor socket = connect_locally(path_);
    if (!socket) return;
    is_connected_ = true;
    channel_.emplace(
        std::move(socket), poller_, [this](Frame frame) { answers_.push_back(std::move(frame.body)); },
        [this] { is_connected_ = false; });
  }
  channel_->send({}, std::exchange(unsent_, {}));
}

std::optional<Envelope> LocalCaller::receive(std::uint64_t number, Duration timeout) {
  const HostClock clock;
  const Instant deadline = clock.now() + timeout;
  bool is_undisturbed = true;
  for (Instant now = clock.now(); now < deadline && is_undisturbed; now = clock.now()) {
    send_unsent();
    is_undisturbed = poller_.wait(unsent_.empty() ? deadline : std::min(deadline, now + redial_interval));
    for (const Bytes& bytes : std::exchange(answers_, {})) {
      if (auto answer = unpack<Call>(bytes); answer.number == number) return std::move(answer.envelope);
    }
  }
  return std::nullopt;
}

}  // namespace souk
