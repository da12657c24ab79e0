// Doors: sockets by which an agent talks straight to a process that it has started, past its keepers.
//
// A door lies in the process's working directory, so it works wherever that is shown. It admits one caller.
// An agent numbers its doors, and addresses each with its number as the serial.
#pragma once

#include <map>

#include "platform/process/channel.hpp"

namespace souk {

namespace kinds {
inline constexpr Kind doors{15};
}  // namespace kinds

inline constexpr const char* door_name = ".souk-door";
/// Any larger frame from the process closes the door.
inline constexpr std::size_t largest_door_frame = 64 << 20;

/// If it cannot be made, the process finds none.
struct OpenDoor {
  std::string directory;
  SOUK_MESSAGE(OpenDoor, directory)
};

struct CloseDoor {
  SOUK_MESSAGE(CloseDoor)
};

/// Any other mail for a door goes to the process, and each frame of the process comes back as mail.
class DoorService final : public Service {
 public:
  DoorService(Poller& poller, Mailbox& mailbox) : poller_(poller), mailbox_(mailbox) {}

  void handle(const Envelope& envelope) override;

 private:
  /// The agent, and the door.
  using Ends = std::pair<Address, Address>;
  struct Door {
    Descriptor listener;
    std::optional<Channel> channel;
  };

  void open(const Ends& ends, const std::string& directory);
  void admit(const Ends& ends);

  Poller& poller_;
  Mailbox& mailbox_;
  std::map<Ends, Door> doors_;
};

/// For the process: goes through the door in its working directory, and removes that. Throws Error.
Descriptor enter_door();

}  // namespace souk
