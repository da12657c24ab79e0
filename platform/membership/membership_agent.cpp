#include "platform/membership/membership_agent.hpp"

#include "platform/codec/digest.hpp"
#include "platform/core/log.hpp"

namespace souk {
namespace {

constexpr Table member_table{first_agent_table};
constexpr Table invitation_table{first_agent_table + 1};

constexpr Duration compare_interval = 3s;
constexpr Duration gateway_patience = compare_interval + 2s;
constexpr std::size_t knocks_at_once = 8;
constexpr std::size_t small_grid = 64;

Address membership_at(NodeId node) { return address_at(node, kinds::membership); }

}  // namespace

Roster load_roster(const StoreReader& store, NodeId self) {
  Roster roster(self);
  const Records records(store, membership_at(self).agent);
  records.for_each<Member>(member_table, [&](const Member& member) { roster.merge(member); });
  records.for_each<OpenInvitation>(invitation_table, [&](const OpenInvitation& invitation) {
    roster.invitations()[invitation.key] = invitation;
  });
  return roster;
}

Write member_record(NodeId self, const Member& member) {
  return {make_key(member_table, membership_at(self).agent, {digest(member.contact.key)}), pack(member)};
}

/// In a small grid even an unchanged entry is worth sending, since it tells everyone of the restart at once.
void MembershipAgent::start(Context& context) {
  gateway_heard_at_ = context.now();
  if (declared_.revision > 1 || roster_.current().size() <= small_grid) announce(context, declared_);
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
  ++declared_.revision;
  adopt(context, declared_);
  announce(context, declared_);
}

void MembershipAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<Invite, Join, Members, RosterDigest, Knock, RemoveMember, DeclareTenure>(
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

void MembershipAgent::on(Context& context, const Address& from, const Invite& invite) {
  std::erase_if(roster_.invitations(), [&](const auto& entry) {
    const bool expired = entry.second.expires <= context.wall();
    if (expired) context.erase(invitation_table, {digest(entry.first)});
    return expired;
  });
  const OpenInvitation invitation{invite.key, invite.uses, context.wall() + invite.valid_for};
  roster_.invitations()[invite.key] = invitation;
  context.put(invitation_table, {digest(invite.key)}, invitation);
  context.send(from, Members{{roster_.own()}});
}

/// Settles the newcomer's name, unless there is a reason to turn it away.
std::optional<Refusal> MembershipAgent::check(Context& context, Join& join) const {
  if (join.protocol != protocol_version) {
    return Refusal{false, fmt::format("the grid speaks protocol {} and this node {}; upgrade the older",
                                      protocol_version, join.protocol)};
  }
  if (roster_.admits_node(join.member.contact.key)) return std::nullopt;
  if (!roster_.admits_guest(join.presented_key, context.wall())) {
    return Refusal{true, "the invitation is used up or has expired; get a new one with `souk invite`"};
  }
  if (roster_.find(node_id_of(join.member.contact.key)) != nullptr) {
    return Refusal{true, "this node was removed from the grid; join with a new --dir"};
  }
  if (roster_.members().size() >= max_grid_size) {
    return Refusal{false, fmt::format("the grid has its limit of {} nodes", max_grid_size)};
  }
  const std::string wanted = join.member.name;
  for (int suffix = 2;; ++suffix) {
    const Member* holder = roster_.find(join.member.name);
    if (holder == nullptr || holder->removed) return std::nullopt;
    if (!join.may_rename) {
      return Refusal{true,
                     fmt::format("the grid already has a node named {0}; choose another --name, or free "
                                 "it with `souk remove {0}`",
                                 wanted)};
    }
    join.member.name = fmt::format("{}-{}", wanted, suffix);
  }
}

void MembershipAgent::on(Context& context, const Address& from, Join join) {
  if (const auto refusal = check(context, join)) return context.send(from, *refusal);
  // A node that lost the first answer asks again, and is a member already.
  if (!roster_.admits_node(join.member.contact.key)) {
    use_invitation(context, join.presented_key);
    join.member.gateway = context.node();
    join.member.seniority = roster_.members().size();
    join.member.removed = false;
    ++join.member.revision;
    announce(context, join.member);
    adopt(context, join.member);
    log_info("admitted node {}", join.member.name);
  }
  context.send(from, everyone());
}

void MembershipAgent::use_invitation(Context& context, const KeyText& key) {
  OpenInvitation& invitation = roster_.invitations().at(key);
  if (--invitation.uses > 0) return context.put(invitation_table, {digest(key)}, invitation);
  context.erase(invitation_table, {digest(key)});
  roster_.invitations().erase(key);
}

void MembershipAgent::on(Context& context, const Address& from, const Members& update) {
  for (const Member& member : update.members) adopt(context, member);
  // After a restore from backup, the grid may hold a later entry for this node than the node does.
  if (roster_.own().revision > declared_.revision && !roster_.own().removed) {
    declared_.revision = roster_.own().revision + 1;
    adopt(context, declared_);
    announce(context, declared_);
  }
  if (update.wants_reply) context.send(from, everyone());
}

void MembershipAgent::on(Context& context, const Address& from, const RosterDigest& theirs) {
  if (theirs.digest == roster_.digest()) return;
  Members all = everyone();
  all.wants_reply = true;
  context.send(from, all);
}

void MembershipAgent::on(Context& context, const Address& from, const RemoveMember& order) {
  const Member* held = roster_.find(order.node);
  if (held == nullptr || order.node == context.node()) {
    return context.notify(from, Refusal{true, "a node cannot remove itself; run this on another node"});
  }
  Member member = *held;
  member.removed = true;
  announce(context, member);
  // Its acknowledgements are refused from now on, so mail might never get to it.
  context.notify(membership_at(order.node), Members{{member}});
  adopt(context, member);
  context.send(from, Agreed{});
}

void MembershipAgent::on(Context& context, const Address& /*from*/, const DeclareTenure& claim) {
  if (claim.tenure <= declared_.tenure) return;
  declared_.tenure = claim.tenure;
  ++declared_.revision;
  adopt(context, declared_);
  announce(context, declared_);
}

void MembershipAgent::adopt(Context& context, const Member& member) {
  if (roster_.merge(member)) context.put(member_table, {digest(member.contact.key)}, member);
}

void MembershipAgent::announce(Context& context, const Member& member) {
  for (const NodeId node : roster_.current()) {
    if (node != context.node()) context.send(membership_at(node), Members{{member}});
  }
}

Members MembershipAgent::everyone() const {
  Members all;
  for (const auto& [node, member] : roster_.members()) all.members.push_back(member);
  return all;
}

}  // namespace souk
