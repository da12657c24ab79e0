// A new node's side of admission.
#pragma once

#include "platform/membership/membership_protocol.hpp"
#include "platform/net/invitation.hpp"

namespace souk {

/// Presents the invitation and returns the grid's members, this node among them. Blocks; throws Error.
std::vector<Member> join_grid(const Invitation& invitation, const KeyPair& own, const Join& request);

}  // namespace souk
