#include "platform/guest/door_service.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "platform/core/log.hpp"

namespace souk {
namespace {

/// A large state then crosses in few calls.
constexpr int socket_buffer = 4 << 20;

Descriptor socket_at(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!end || attach(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("cannot open the socket between a node and an agent");
  return end;
}

Descriptor widened(Descriptor end) {
  setsockopt(end.get(), SOL_SOCKET, SO_SNDBUF, &socket_buffer, sizeof socket_buffer);
  return end;
}

}  // namespace

void DoorService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node || envelope.holds<Undeliverable>()) return;
  const Ends ends{envelope.from, envelope.to};
  if (envelope.holds<OpenDoor>()) return open(ends, unpack<OpenDoor>(envelope.body).directory);
  const auto door = doors_.find(ends);
  if (door == doors_.end()) return;
  if (envelope.holds<CloseDoor>()) {
    if (door->second.listener) poller_.forget(door->second.listener.get());
    doors_.erase(door);
  } else if (door->second.channel) {
    door->second.channel->send({envelope.type, envelope.body});
  }
}

void DoorService::open(const Ends& ends, const std::string& directory) try {
  // By descriptor, since the path of a socket must be short.
  const Descriptor place(::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  Descriptor listener = socket_at(fmt::format("/proc/self/fd/{}/{}", place.get(), door_name), bind);
  if (listen(listener.get(), 1) != 0 || fcntl(listener.get(), F_SETFL, O_NONBLOCK) != 0)
    throw_errno("cannot listen for an agent");
  poller_.watch(listener.get(), [this, ends] { admit(Ends(ends)); });
  doors_[ends].listener = std::move(listener);
} catch (const Error& error) {
  log_warning("{}", error.what());
}

void DoorService::admit(const Ends& ends) {
  Door& door = doors_.at(ends);
  Descriptor caller(accept4(door.listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!caller) return;
  door.channel.emplace(
      widened(std::move(caller)), poller_,
      [this, ends](Frame frame) {
        mailbox_.post({ends.first, ends.second, frame.type, std::move(frame.body)});
      },
      [] {}, largest_door_frame);
  poller_.forget(door.listener.get());
  door.listener.reset();
}

Descriptor enter_door() {
  Descriptor end = socket_at(door_name, connect);
  unlink(door_name);
  return widened(std::move(end));
}

}  // namespace souk
