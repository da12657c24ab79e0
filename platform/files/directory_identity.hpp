// Tells whether two hosts see the same directory. An equal path is no proof.
#pragma once

#include "platform/files/files_protocol.hpp"

namespace souk {

/// The kernel's random name for this boot.
std::string boot_id();

/// Nothing if there is no directory there that this user may enter.
std::optional<DirectoryIdentity> identify_directory(const std::string& path);

PathsChecked check_paths(const CheckPaths& request);

/// Returns the marker's name, or nothing if this host does not see the directory or cannot write there.
std::string plant_marker(const DirectoryIdentity& directory);

}  // namespace souk
