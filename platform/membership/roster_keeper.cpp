#include "platform/membership/roster_keeper.hpp"

#include "platform/codec/digest.hpp"

namespace souk {
namespace {

constexpr Table member_table{first_agent_table};
constexpr Table invitation_table{first_agent_table + 1};
constexpr Table person_table{first_agent_table + 2};

AgentId keeper_at(NodeId node) { return address_at(node, kinds::membership).agent; }

}  // namespace

Roster load_roster(const StoreReader& store, NodeId self) {
  Roster roster(self);
  const Records records(store, keeper_at(self));
  records.for_each<Member>(member_table, [&](const Member& member) { roster.merge(member); });
  records.for_each<Person>(person_table, [&](const Person& person) { roster.merge(person); });
  records.for_each<OpenInvitation>(invitation_table, [&](const OpenInvitation& invitation) {
    roster.invitations()[invitation.key] = invitation;
  });
  return roster;
}

std::vector<Write> merge_into(Roster& roster, const Members& entries) {
  const AgentId keeper = keeper_at(roster.self());
  std::vector<Write> writes;
  for (const Person& person : entries.people) {
    if (roster.merge(person))
      writes.push_back(
          {make_key(person_table, keeper, {digest(person.name)}), pack(*roster.person(person.name))});
  }
  for (const Member& member : entries.members) {
    if (roster.merge(member))
      writes.push_back({make_key(member_table, keeper, {digest(member.contact.key)}), pack(member)});
  }
  return writes;
}

Members roster_for(const Roster& roster, const Person* person) {
  Members known;
  for (const auto& [node, member] : roster.members()) known.members.push_back(member);
  if (person != nullptr) known.people.push_back(*person);
  return known;
}

std::vector<Member> removal_of(const Roster& roster, const std::function<bool(const Member&)>& is_meant) {
  std::vector<Member> entries;
  for (const auto& [node, member] : roster.members()) {
    if (!member.removed && is_meant(member)) entries.emplace_back(member).removed = true;
  }
  return entries;
}

Members whole_roster(const Roster& roster) {
  Members all = roster_for(roster, nullptr);
  for (const auto& [name, person] : roster.people()) all.people.push_back(person);
  return all;
}

void RosterKeeper::adopt(Context& context, const Members& entries) {
  for (const Person& person : entries.people) adopt(context, person);
  for (const Member& member : entries.members) adopt(context, member);
}

void RosterKeeper::publish(Context& context, const Members& entries) {
  announce(context, entries);
  adopt(context, entries);
}

void RosterKeeper::expel(Context& context, const Members& entries) {
  // Their acknowledgements are refused from now on, so mail might never get to them.
  for (const Member& member : entries.members)
    context.notify(address_at(node_id_of(member.contact.key), kinds::membership), Members{{member}});
  publish(context, entries);
}

void RosterKeeper::announce(Context& context, const Members& entries) {
  for (const NodeId node : context.roster().current()) {
    if (node != context.node()) context.send(address_at(node, kinds::membership), entries);
  }
}

void RosterKeeper::adopt(Context& context, Member member) {
  member.removed |= roster_.is_revoked(member.owner);
  const std::vector<KeyText> forgotten = roster_.pilots_forgotten_by(member);
  if (!roster_.merge(member)) return;
  context.put(member_table, {digest(member.contact.key)}, member);
  for (const KeyText& key : forgotten) context.erase(member_table, {digest(key)});
}

void RosterKeeper::adopt(Context& context, const Person& person) {
  const Person* held = roster_.person(person.name);
  // This node may have been away from a revocation until the account was invited again.
  const bool is_reborn = held != nullptr && held->generation < person.generation;
  if (!roster_.merge(person)) return;
  held = roster_.person(person.name);
  context.put(person_table, {digest(person.name)}, *held);
  close_invitations(context, [&](const OpenInvitation& invitation) {
    const bool concerns_it = invitation.account == person.name || invitation.issuer == person.name;
    return (!invitation.pilot && !roster_.is_admin(invitation.issuer)) ||
           (concerns_it && (held->revoked || is_reborn));
  });
  if (!held->revoked) return;
  for (const Member& member :
       removal_of(roster_, [&](const Member& own) { return own.owner == person.name; }))
    adopt(context, member);
  if (watcher_) context.send(*watcher_, AccountRevoked{});
}

void RosterKeeper::close_invitations(Context& context,
                                     const std::function<bool(const OpenInvitation&)>& is_void) {
  std::erase_if(roster_.invitations(), [&](const auto& entry) {
    if (!is_void(entry.second)) return false;
    context.erase(invitation_table, {digest(entry.first)});
    return true;
  });
}

void RosterKeeper::open(Context& context, const OpenInvitation& invitation) {
  close_invitations(context, [&](const OpenInvitation& old) { return old.expires <= context.wall(); });
  roster_.invitations()[invitation.key] = invitation;
  context.put(invitation_table, {digest(invitation.key)}, invitation);
}

const OpenInvitation* RosterKeeper::invitation(const Context& context, const KeyText& key) const {
  return roster_.admits_guest(key, context.wall()) ? &roster_.invitations().at(key) : nullptr;
}

void RosterKeeper::use_invitation(Context& context, const KeyText& key) {
  OpenInvitation& invitation = roster_.invitations().at(key);
  if (--invitation.uses > 0) return context.put(invitation_table, {digest(key)}, invitation);
  context.erase(invitation_table, {digest(key)});
  roster_.invitations().erase(key);
}

}  // namespace souk
