// On whose behalf a node runs a program or touches a file.
#pragma once

#include <string>

#include "platform/core/fields.hpp"

namespace souk {

class Roster;

/// The default is the node's owner, who has the node's own rights. A guest is anyone else: the Unix user
/// `unix_login` if the node can act as that user, and otherwise a stranger who is kept in a sandbox.
struct Persona {
  bool is_guest = false;
  std::string account;
  std::string unix_login;

  SOUK_FIELDS(is_guest, account, unix_login)
  bool operator==(const Persona&) const = default;
};

/// What the account is to the node whose roster this is.
Persona persona_of(const Roster& roster, const std::string& account);

}  // namespace souk
