// Starts the programs that commands rely on.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "platform/core/descriptor.hpp"

namespace souk {

struct Spawn {
  std::string program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  /// These become descriptors 0, 1, 2 and so on. It inherits no others.
  std::vector<int> descriptors;
  /// Out of reach of this terminal's signals.
  bool detached = false;
};

/// Throws Error.
pid_t spawn(const Spawn& what);

/// A file that holds these bytes, and that no directory shows. Throws Error.
Descriptor file_in_memory(std::string_view bytes);

/// Reads until the other end is closed.
std::string read_to_end(int descriptor);

}  // namespace souk
