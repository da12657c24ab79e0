// The mounts that a root node makes for a guest. All of them throw Error.
#pragma once

#include <string>

#include "platform/files/pass.hpp"
#include "platform/files/unix_user.hpp"

namespace souk {

/// From now on the mounts that this process makes are seen only by it and its children.
void keep_mounts_private();

void mount_at(const std::string& directory, const std::string& path);

/// Shows the directory at `path`, where what belongs to its owner seems to belong to `user`, and the reverse.
/// The caller must have one thread.
void mount_as_owned_by(const UnixUser& user, const LentDirectory& directory, const std::string& path);

}  // namespace souk
