#include "platform/guest/door_service.hpp"

#include <fmt/core.h>

#include "platform/core/log.hpp"
#include "platform/net/local_socket.hpp"

namespace souk {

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
    door->second.channel->send(envelope.type, envelope.body);
  }
}

void DoorService::open(const Ends& ends, const std::string& directory) try {
  // By descriptor, since the path of a socket must be short.
  const Descriptor place(::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  Descriptor listener = listen_locally(fmt::format("/proc/self/fd/{}/{}", place.get(), door_name));
  poller_.watch(listener.get(), [this, ends] { admit(Ends(ends)); });
  doors_[ends].listener = std::move(listener);
} catch (const Error& error) {
  log_warning("{}", error.what());
}

void DoorService::admit(const Ends& ends) {
  Door& door = doors_.at(ends);
  Descriptor caller = accept_locally(door.listener);
  if (!caller) return;
  door.channel.emplace(
      std::move(caller), poller_,
      [this, ends](Frame frame) {
        mailbox_.post({ends.first, ends.second, frame.type, std::move(frame.body)});
      },
      [] {}, largest_door_frame);
  poller_.forget(door.listener.get());
  door.listener.reset();
}

Descriptor enter_door() {
  Descriptor end = connect_locally(door_name);
  if (!end) throw_errno("cannot open the socket between a node and an agent");
  unlink(door_name);
  return end;
}

}  // namespace souk
