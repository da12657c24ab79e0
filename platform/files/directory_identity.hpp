// Tells whether two hosts see the same directory. An equal path is no proof.
#pragma once

#include <functional>

#include "platform/files/files_protocol.hpp"

namespace souk {

/// The kernel's random name for this boot.
std::string boot_id();

/// Nothing if there is no directory there that this user may enter.
std::optional<DirectoryIdentity> identify_directory(const std::string& path);

bool path_exists(const std::string& path);

/// How a check looks at a file system: this host's, unless it is given another.
struct FileSystemView {
  std::function<bool(const std::string&)> exists = path_exists;
  std::function<std::optional<DirectoryIdentity>(const std::string&)> identify = identify_directory;
};

PathsChecked check_paths(const CheckPaths& request, const FileSystemView& view = {});

}  // namespace souk
