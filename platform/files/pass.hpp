// Passes: the proof that whoever owns a directory lends it to an account's sandboxed tasks.
//
// A job may name any path. A pass is a file in the directory that has the same owner, and that names the
// account and that very directory, so nobody else can make one, and a copy is void.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "platform/core/descriptor.hpp"
#include "platform/files/privacy.hpp"

namespace souk {

inline constexpr const char* lacks_pass = "has no pass";

/// Does nothing if the caller does not own the directory, or if it is a place for everyone such as /tmp.
void leave_pass(const std::string& directory, const std::string& account);

struct LentDirectory {
  std::filesystem::path path;
  Descriptor descriptor;
  struct stat status {};

  /// A node that is not root writes as its own user. In another user's directory that would let a task leave
  /// a set-user-id program for them.
  bool is_writable() const { return geteuid() == 0 || status.st_uid == geteuid() || status.st_uid == 0; }
};

/// Throws the same Error whatever the obstacle, so that a guest learns nothing about the path.
LentDirectory open_lent_directory(const std::string& path, const std::string& account,
                                  const Privacy& privacy);

}  // namespace souk
