#include "platform/membership/pilot_register.hpp"

#include <algorithm>

namespace souk {
namespace {

/// Longer than any queue. The invitation is closed as soon as its pilot leaves the queue.
constexpr Duration pilot_invitation_lifetime = 90 * 24h;
/// Departed pilots stay in the roster for a while, since listings of tasks name them.
constexpr std::uint64_t pilots_remembered = 256;
constexpr std::uint64_t pilots_forgotten_at_once = 64;

}  // namespace

void invite_pilot(Context& context, RosterKeeper& keeper, const InvitePilot& order) {
  const std::string& owner = context.roster().own().owner;
  keeper.open(context, {.key = order.key,
                        .expires = context.wall() + pilot_invitation_lifetime,
                        .account = owner,
                        .issuer = owner,
                        .pilot = PilotMark{context.node(), order.number}});
}

void keep_pilots(Context& context, RosterKeeper& keeper, const KeepPilots& order) {
  const auto is_unwanted = [&](const std::optional<PilotMark>& pilot) {
    return pilot && pilot->gateway == context.node() && !order.kept.contains(pilot->number);
  };
  keeper.close_invitations(context,
                           [&](const OpenInvitation& invitation) { return is_unwanted(invitation.pilot); });
  const Members gone{
      removal_of(context.roster(), [&](const Member& member) { return is_unwanted(member.pilot); })};
  if (!gone.members.empty()) keeper.expel(context, gone);
}

std::uint64_t pilots_to_forget(const KeepPilots& order) {
  std::uint64_t below = order.next_number - std::min(order.next_number, pilots_remembered);
  if (!order.kept.empty()) below = std::min(below, *order.kept.begin());
  return below - below % pilots_forgotten_at_once;
}

}  // namespace souk
