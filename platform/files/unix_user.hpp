// The Unix users that a root node acts as.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "platform/files/persona.hpp"

namespace souk {

struct UnixUser {
  uid_t id = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
  /// Empty, like the rest, if the host has no entry for the id.
  std::string name;
  std::string home;
  std::string shell;
};

UnixUser user_with_id(uid_t id);

/// Nothing unless this process is root, and the persona a guest whose login this host has and is not root.
std::optional<UnixUser> mapped_user(const Persona& persona);

/// While it lasts, the calling thread has only that user's rights to files. Without a user it does nothing.
class ActingAs {
 public:
  /// Throws Error.
  explicit ActingAs(const std::optional<UnixUser>& user);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

 private:
  std::optional<UnixUser> former_;
};

}  // namespace souk
