#include "platform/process/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <span>

namespace souk {
namespace {

constexpr int send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;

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
    if (!outgoing_.empty()) write_pending();
    read_available();
  });
}

Channel::~Channel() { poller_.forget(socket_.get()); }

void Channel::send(MessageType type, std::string_view body, bool last) {
  if (!socket_) return;
  Header header{static_cast<std::uint32_t>(body.size()), type, last ? 1U : 0U};
  std::array<iovec, 2> parts{{{&header, sizeof header}, {const_cast<char*>(body.data()), body.size()}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  std::size_t sent =
      outgoing_.empty() ? std::max<ssize_t>(0, sendmsg(socket_.get(), &message, send_flags)) : 0;
  if (sent == sizeof header + body.size()) return;
  if (outgoing_.empty()) poller_.watch_for_room(socket_.get(), true);
  for (const iovec& part : parts) {
    const std::size_t skipped = std::min(sent, part.iov_len);
    outgoing_.append(static_cast<const char*>(part.iov_base) + skipped, part.iov_len - skipped);
    sent -= skipped;
  }
}

void Channel::write_pending() {
  const ssize_t count = ::send(socket_.get(), &outgoing_[written_], outgoing_.size() - written_, send_flags);
  if (count < 0 && errno != EAGAIN) hang_up();
  written_ += std::max<ssize_t>(0, count);
  if (written_ < outgoing_.size() / 2) return;
  outgoing_ = outgoing_.substr(std::exchange(written_, 0));
  if (outgoing_.empty()) poller_.watch_for_room(socket_.get(), false);
}

void Channel::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

void Channel::close() {
  poller_.forget(socket_.get());
  socket_.reset();
  on_close_();
}

void Channel::read_available() {
  // The rest of a long frame goes straight to its place.
  std::array<char, 16 << 10> buffer;
  const std::span<char> place =
      missing_ > 0 ? std::span(unfinished_.body).last(missing_) : std::span<char>(buffer);
  const ssize_t count = recv(socket_.get(), place.data(), place.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) return close();
  if (missing_ == 0) return take_frames(std::exchange(incoming_, {}).append(buffer.data(), count));
  missing_ -= count;
  if (missing_ == 0) on_frame_(std::move(unfinished_));
}

void Channel::take_frames(std::string_view bytes) {
  for (Header header{}; bytes.size() >= sizeof header;) {
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.size > largest_frame_) return close();
    const std::string_view start = bytes.substr(sizeof header, header.size);
    bytes.remove_prefix(sizeof header + start.size());
    missing_ = header.size - start.size();
    unfinished_ = {header.type, Bytes(start), header.last != 0};
    unfinished_.body.resize(header.size);
    if (missing_ == 0) on_frame_(std::move(unfinished_));
  }
  incoming_ = bytes;
}

}  // namespace souk
