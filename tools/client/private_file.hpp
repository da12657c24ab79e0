// Small files in a state directory.
#pragma once

#include <fcntl.h>

#include <cstdio>
#include <string>

#include "platform/core/descriptor.hpp"
#include "platform/core/error.hpp"

namespace souk {

/// Replaces the file whole, for its owner alone. Throws Error.
inline void write_private_file(const std::string& path, std::string_view content) {
  // Several commands or threads may write one file at once.
  const std::string draft = path + ".new" + std::to_string(gettid());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), content) || fsync(file.get()) != 0 ||
      rename(draft.c_str(), path.c_str()) != 0) {
    throw_errno("cannot write " + path);
  }
}

}  // namespace souk
