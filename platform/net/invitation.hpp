// The one line that lets a node join: where the inviting node is, and a key that it will admit.
#pragma once

#include "platform/net/keys.hpp"

namespace souk {

struct Invitation {
  Contact inviter;
  KeyText secret_key;

  SOUK_FIELDS(inviter, secret_key)
};

std::string format_invitation(const Invitation& invitation);
/// Throws Error if the text was mistyped or cut short.
Invitation parse_invitation(std::string_view text);

}  // namespace souk
