// This program and its libraries, as `souk deploy` sends them to a host that lacks them.
#pragma once

#include <mutex>
#include <string>

#include "platform/core/descriptor.hpp"

namespace souk {

/// Under a host's home directory. Each build has a folder of its own there, so none changes under a node.
inline constexpr const char* copies_folder = ".local/share/souk/copies";

class ProgramCopy {
 public:
  /// Throws Error.
  ProgramCopy();

  /// The release, and a digest of the program.
  const std::string& name() const { return name_; }
  /// A compressed tar file of a prefix, made on first use by any thread. Throws Error.
  const Descriptor& archive();

 private:
  std::string name_;
  std::mutex making_;
  Descriptor archive_;
};

/// If this program is such a copy, makes ~/.local/bin/souk lead to it, unless that is the user's own.
void link_to_own_copy();

}  // namespace souk
