// The one line that lets a node join or a person log in: where the inviting node is, and a key that it will
// admit.
#pragma once

#include "platform/net/keys.hpp"

namespace souk {

struct Invitation {
  Contact inviter;
  KeyText secret_key;
  /// Whose login or node it makes. The inviter goes by its own record of that.
  std::string account = founding_account;

  SOUK_FIELDS(inviter, secret_key, account)
};

std::string format_invitation(const Invitation& invitation);
/// Throws Error if the text was mistyped or cut short.
Invitation parse_invitation(std::string_view text);

}  // namespace souk
