#include "tools/client/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>

#include <array>

#include "platform/core/descriptor.hpp"
#include "platform/core/error.hpp"
#include "platform/process/launch.hpp"

namespace souk {

pid_t spawn(const Spawn& what) {
  const int count = static_cast<int>(what.descriptors.size());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<Descriptor> copies;
  for (int number = 0; number < count; ++number) {
    // Copied out of the way first, since a source may be another's destination.
    const int copy = copies.emplace_back(fcntl(what.descriptors[number], F_DUPFD_CLOEXEC, count)).get();
    posix_spawn_file_actions_adddup2(&actions, copy, number);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (what.detached) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, what.program.c_str(), &actions, &attributes,
                                   pointers_to(what.arguments).data(), pointers_to(what.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error(Fault::operation, "cannot run " + what.program + ": " + errno_text(failure));
  return child;
}

Descriptor file_in_memory(std::string_view bytes) {
  Descriptor file(memfd_create("souk", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), bytes)) throw_errno("cannot make a file in memory");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return text;
}

}  // namespace souk
