#include "platform/net/local_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

namespace souk {
namespace {

constexpr int end_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;
/// A large message then crosses in few calls.
constexpr int send_buffer = 4 << 20;

Descriptor socket_at(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor end(socket(AF_UNIX, SOCK_STREAM | end_flags, 0));
  if (end && attach(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) end.reset();
  return end;
}

Descriptor widened(Descriptor end) {
  if (end) setsockopt(end.get(), SOL_SOCKET, SO_SNDBUF, &send_buffer, sizeof send_buffer);
  return end;
}

}  // namespace

Descriptor listen_locally(const std::string& path) {
  unlink(path.c_str());
  Descriptor listener = socket_at(path, bind);
  if (!listener || listen(listener.get(), SOMAXCONN) != 0) throw_errno("cannot listen on " + path);
  return listener;
}

Descriptor accept_locally(const Descriptor& listener) {
  return widened(Descriptor(accept4(listener.get(), nullptr, nullptr, end_flags)));
}

Descriptor connect_locally(const std::string& path) { return widened(socket_at(path, connect)); }

}  // namespace souk
