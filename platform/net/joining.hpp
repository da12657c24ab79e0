// A new node's or a new login's side of admission.
#pragma once

#include "platform/membership/membership_protocol.hpp"
#include "platform/net/invitation.hpp"

namespace souk {

/// Where this host might reach that node.
std::vector<std::string> endpoints_to_try(const Contact& node);

/// Presents the invitation and returns the grid's roster, with this node in it. Blocks; throws Error.
Members join_grid(const Invitation& invitation, const KeyPair& own, const Join& request);

/// As `join_grid`, for a person. The only account in the answer is theirs.
Members log_in(const Invitation& invitation, const KeyPair& own);

}  // namespace souk
