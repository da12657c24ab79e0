#include "platform/process/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace souk {
namespace {

struct Header {
  std::uint32_t size;
  MessageType type;
  std::uint32_t last;
};

}  // namespace

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Channel::Channel(Descriptor socket, Poller& poller, std::function<void(Frame)> on_frame,
                 std::function<void()> on_close, std::size_t largest_frame)
    : socket_(std::move(socket)),
      poller_(poller),
      on_frame_(std::move(on_frame)),
      on_close_(std::move(on_close)),
      largest_frame_(largest_frame) {
  poller_.watch(socket_.get(), [this] {
    if (waiting_for_room_) write_pending();
    read_available();
  });
}

Channel::~Channel() { poller_.forget(socket_.get()); }

void Channel::send(const Frame& frame) {
  if (!socket_) return;
  const Header header{static_cast<std::uint32_t>(frame.body.size()), frame.type, frame.last ? 1U : 0U};
  outgoing_.append(reinterpret_cast<const char*>(&header), sizeof header).append(frame.body);
  if (!waiting_for_room_) write_pending();
}

void Channel::write_pending() {
  const ssize_t written =
      ::send(socket_.get(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (written > 0) outgoing_.erase(0, static_cast<std::size_t>(written));
  if (waiting_for_room_ != outgoing_.empty()) return;
  waiting_for_room_ = !outgoing_.empty();
  poller_.watch_for_room(socket_.get(), waiting_for_room_);
}

void Channel::close() {
  poller_.forget(socket_.get());
  socket_.reset();
  on_close_();
}

void Channel::read_available() {
  std::array<char, 128 << 10> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) return close();
  incoming_.append(buffer.data(), static_cast<std::size_t>(count));
  std::size_t used = 0;
  for (Header header{}; incoming_.size() - used >= sizeof header; used += sizeof header + header.size) {
    std::memcpy(&header, incoming_.data() + used, sizeof header);
    if (header.size > largest_frame_) return close();
    if (incoming_.size() - used - sizeof header < header.size) break;
    on_frame_({header.type, incoming_.substr(used + sizeof header, header.size), header.last != 0});
  }
  incoming_.erase(0, used);
}

}  // namespace souk
