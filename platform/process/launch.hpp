// Starts one program.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

namespace souk {

/// As exec takes them, with a null at the end.
std::vector<char*> pointers_to(const std::vector<std::string>& strings);

struct Launch {
  const std::vector<std::string>& arguments;
  const std::vector<std::string>& environment;
  const std::string& directory;
  mode_t umask;
  /// Standard input, output and error.
  std::array<int, 3> streams;
};

/// Starts the program in a process group of its own, looking it up on the PATH it will have.
/// Throws Error if it cannot be started. The caller must have one thread.
pid_t launch(const Launch& what);

}  // namespace souk
