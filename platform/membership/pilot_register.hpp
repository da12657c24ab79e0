// Admits a gateway's pilots, and clears them out of the roster when they have gone.
#pragma once

#include "platform/membership/roster_keeper.hpp"

namespace souk {

void invite_pilot(Context& context, RosterKeeper& keeper, const InvitePilot& order);
/// Removes this node's other pilots, and closes their invitations.
void keep_pilots(Context& context, RosterKeeper& keeper, const KeepPilots& order);
/// The number below which no pilot is worth remembering any longer.
std::uint64_t pilots_to_forget(const KeepPilots& order);

}  // namespace souk
