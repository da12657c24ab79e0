// The files of a simulated task's workspace.
#pragma once

#include <map>

#include "platform/content/manifest.hpp"

namespace souk::sim {

struct VirtualFile {
  /// For a link, its target.
  Bytes content;
  EntryKind kind = EntryKind::file;
  std::uint16_t mode = 0644;

  bool operator==(const VirtualFile&) const = default;
};

/// By path.
using VirtualTree = std::map<std::string, VirtualFile>;

}  // namespace souk::sim
