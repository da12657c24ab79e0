#include "platform/membership/membership_agent.hpp"

#include <algorithm>
#include <utility>

#include "platform/membership/pilot_register.hpp"

namespace souk {
namespace {

constexpr Duration compare_interval = 3s;
constexpr Duration gateway_patience = compare_interval + 2s;
constexpr std::size_t knocks_at_once = 8;
constexpr std::size_t small_grid = 64;

Address membership_at(NodeId node) { return address_at(node, kinds::membership); }

}  // namespace

/// In a small grid even an unchanged entry is worth sending, since it tells everyone of the restart at once.
void MembershipAgent::start(Context& context) {
  gateway_heard_at_ = context.now();
  if (declared_.revision > 1 || roster_.current().size() <= small_grid)
    RosterKeeper::announce(context, Members{{declared_}});
}

/// Others reach a node that cannot be dialled through its gateway, so that must be one that answers.
void MembershipAgent::keep_gateway(Context& context) {
  if (!declared_.contact.endpoints.empty() || roster_.own().removed) return;
  context.relay({}, membership_at(declared_.gateway), Knock{});
  if (context.now() < gateway_heard_at_ + gateway_patience && declared_.gateway != context.node()) return;
  const std::vector<NodeId>& nodes = roster_.current();
  for (std::size_t knocks = 0; knocks < std::min(nodes.size(), knocks_at_once); ++knocks) {
    const NodeId node = nodes[next_to_knock_++ % nodes.size()];
    if (roster_.find(node)->contact.endpoints.empty()) {
      next_to_knock_ = 0;
      break;
    }
    context.relay({}, membership_at(node), Knock{});
  }
}

void MembershipAgent::on(Context& context, const Address& from, const Knock& knock) {
  if (!knock.is_answer) return context.relay({}, from, Knock{true});
  const bool has_gateway =
      declared_.gateway != context.node() && context.now() < gateway_heard_at_ + gateway_patience;
  if (from.node == context.node() || (from.node != declared_.gateway && has_gateway)) return;
  gateway_heard_at_ = context.now();
  if (std::exchange(declared_.gateway, from.node) == from.node) return;
  context.tally("gateway replaced");
  redeclare(context);
}

void MembershipAgent::receive(Context& context, const Envelope& envelope) {
  if (admissions_.receive(context, envelope) || administration_.receive(context, envelope)) return;
  if (envelope.holds<WatchRevocations>()) return keeper_.tell_of_revocations(envelope.from);
  dispatch<Members, RosterDigest, Knock, DeclareTenure, DeclareSpeed, DeclareAway, InvitePilot, KeepPilots>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void MembershipAgent::settle(Context& context) {
  if (context.every(compare_interval, compare_at_)) {
    keep_gateway(context);
    const std::vector<NodeId>& nodes = roster_.current();
    // Seldom in a large grid, where each such comparison costs a connection.
    const NodeId drawn = nodes.empty() ? context.node() : nodes[context.random() % nodes.size()];
    const bool ask_drawn = nodes.size() <= small_grid || context.random() % 8 == 0;
    const bool ask_gateway =
        nodes.size() <= small_grid || declared_.contact.endpoints.empty() || context.random() % 200 == 0;
    for (const NodeId node :
         {ask_gateway ? declared_.gateway : context.node(), ask_drawn ? drawn : context.node()}) {
      if (node != context.node()) context.relay({}, membership_at(node), RosterDigest{roster_.digest()});
    }
  }
}

void MembershipAgent::on(Context& context, const Address& from, const Members& update) {
  keeper_.adopt(context, update);
  // After a restore from backup, the grid may hold a later entry for this node than the node does.
  if (roster_.own().revision > declared_.revision && !roster_.own().removed) {
    declared_.revision = roster_.own().revision;
    redeclare(context);
  }
  if (update.wants_reply) context.send(from, whole_roster(roster_));
}

void MembershipAgent::on(Context& context, const Address& from, const RosterDigest& theirs) {
  if (theirs.digest == roster_.digest()) return;
  Members all = whole_roster(roster_);
  all.wants_reply = true;
  context.send(from, all);
}

void MembershipAgent::on(Context& context, const Address& /*from*/, const DeclareTenure& claim) {
  if (claim.tenure <= declared_.tenure) return;
  declared_.tenure = claim.tenure;
  redeclare(context);
}

void MembershipAgent::on(Context& context, const Address& /*from*/, const DeclareSpeed& measured) {
  declared_.speed = measured.speed;
  redeclare(context);
}

void MembershipAgent::on(Context& context, const Address& /*from*/, const DeclareAway& notice) {
  declared_.away = true;
  // A pilot is removed by its gateway, which would otherwise not relay this.
  declared_.removed = notice.for_good && !declared_.pilot;
  declared_.cores = 0;
  redeclare(context);
}

void MembershipAgent::on(Context& context, const Address& /*from*/, const InvitePilot& order) {
  invite_pilot(context, keeper_, order);
}

void MembershipAgent::on(Context& context, const Address& /*from*/, const KeepPilots& order) {
  keep_pilots(context, keeper_, order);
  if (pilots_to_forget(order) <= declared_.pilots_forgotten) return;
  declared_.pilots_forgotten = pilots_to_forget(order);
  redeclare(context);
}

void MembershipAgent::redeclare(Context& context) {
  ++declared_.revision;
  keeper_.publish(context, Members{{declared_}});
}

}  // namespace souk
