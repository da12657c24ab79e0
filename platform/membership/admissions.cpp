#include "platform/membership/admissions.hpp"

#include <fmt/core.h>

#include "platform/core/log.hpp"

namespace souk {
namespace {

Refusal other_protocol(std::uint32_t theirs, const char* who) {
  return {false, fmt::format("the grid speaks protocol {} and this {} {}; upgrade the older",
                             protocol_version, who, theirs)};
}

std::optional<Refusal> check_invite(const Roster& roster, const Invite& invite) {
  if (invite.uses == 0) return Refusal{true, "an invitation needs at least one use"};
  if (!invite.account) return std::nullopt;
  if (const std::string why = objection_to_user_name(*invite.account); !why.empty())
    return Refusal{true, "--user " + why};
  if (const std::string why = invite.unix_login ? objection_to_user_name(*invite.unix_login) : "";
      !why.empty())
    return Refusal{true, "--unix " + why};
  if (roster.person(*invite.account) == nullptr && roster.people().size() >= max_accounts)
    return Refusal{false, fmt::format("the grid has its limit of {} accounts", max_accounts)};
  return std::nullopt;
}

}  // namespace

bool Admissions::receive(Context& context, const Envelope& envelope) {
  return dispatch<Invite, Join, LogIn>(envelope,
                                       [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void Admissions::on(Context& context, const Address& from, const Invite& invite) {
  const Roster& roster = context.roster();
  if (const auto refusal = check_invite(roster, invite)) return context.notify(from, *refusal);
  const Person* caller = roster.caller(from);
  if (caller == nullptr)
    return context.notify(from, Refusal{false, "that node has not heard of your account yet; try again"});
  if (invite.account) open_account(context, invite);
  const bool is_personal = invite.account && !invite.for_node;
  keeper_.open(context, {invite.key, invite.uses, context.wall() + invite.valid_for,
                         invite.account.value_or(caller->name), is_personal, caller->name});
  context.send(from, Members{{roster.own()}});
}

void Admissions::open_account(Context& context, const Invite& invite) {
  const Person* held = context.roster().person(*invite.account);
  Person person = held != nullptr ? *held : Person{.name = *invite.account};
  if (person.revoked)
    person = {.name = person.name, .standing = person.standing, .generation = person.generation + 1};
  if (invite.unix_login) {
    person.unix_login = *invite.unix_login;
    ++person.revision;
  }
  if (held == nullptr || person != *held) keeper_.publish(context, {.people = {person}});
}

/// Settles the newcomer's name, unless there is a reason to turn it away.
std::optional<Refusal> Admissions::check(const Context& context, Join& join) const {
  const Roster& roster = context.roster();
  if (join.protocol != protocol_version) return other_protocol(join.protocol, "node");
  const OpenInvitation* invitation = keeper_.invitation(context, join.presented_key);
  if (invitation != nullptr && invitation->is_personal) {
    return Refusal{true,
                   fmt::format("that invitation is for `souk login`; to add a node, ask an administrator "
                               "for `souk invite --user {} --node`",
                               invitation->account)};
  }
  if (roster.admits_node(join.member.contact.key)) return std::nullopt;
  if (invitation == nullptr) return Refusal{true, spent_invitation};
  if (roster.find(node_id_of(join.member.contact.key)) != nullptr)
    return Refusal{true, "this node was removed from the grid; join with a new --dir"};
  if (roster.members().size() >= max_grid_size)
    return Refusal{false, fmt::format("the grid has its limit of {} nodes", max_grid_size)};
  const std::string wanted = join.member.name;
  for (int suffix = 2;; ++suffix) {
    const Member* holder = roster.find(join.member.name);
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

void Admissions::on(Context& context, const Address& from, Join join) {
  const Roster& roster = context.roster();
  if (const auto refusal = check(context, join)) return context.send(from, *refusal);
  // A node that lost the first answer asks again, and is a member already.
  if (!roster.admits_node(join.member.contact.key)) {
    const OpenInvitation& invitation = *keeper_.invitation(context, join.presented_key);
    join.member.owner = invitation.account;
    join.member.pilot = invitation.pilot;
    keeper_.use_invitation(context, join.presented_key);
    join.member.gateway = context.node();
    join.member.seniority = roster.members().size();
    // Forgotten pilots leave gaps.
    for (const auto& [node, member] : roster.members())
      join.member.seniority = std::max(join.member.seniority, member.seniority + 1);
    join.member.tenure = 0;
    join.member.removed = false;
    ++join.member.revision;
    keeper_.publish(context, {.members = {join.member}, .people = {*roster.person(join.member.owner)}});
    log_info("admitted node {}", join.member.name);
  }
  context.send(from, whole_roster(roster));
}

std::optional<Refusal> Admissions::check(const Context& context, const LogIn& request) const {
  if (request.protocol != protocol_version) return other_protocol(request.protocol, "client");
  // A client that lost the first answer asks again, under its own key.
  if (request.presented_key == request.key && context.roster().admits_login(request.key)) return std::nullopt;
  const OpenInvitation* invitation = keeper_.invitation(context, request.presented_key);
  if (invitation == nullptr) return Refusal{true, spent_invitation};
  if (!invitation->is_personal)
    return Refusal{true, "that invitation is for a node; `souk invite --user NAME` makes one for a person"};
  const Person* holder = context.roster().holder_of(request.key);
  if (request.key.size() != key_length || (holder != nullptr && holder->name != invitation->account))
    return Refusal{true, "that key cannot be used; run `souk login` again"};
  return std::nullopt;
}

void Admissions::on(Context& context, const Address& from, const LogIn& request) {
  const Roster& roster = context.roster();
  if (const auto refusal = check(context, request)) return context.send(from, *refusal);
  if (roster.holder_of(request.key) == nullptr) {
    Person person = *roster.person(keeper_.invitation(context, request.presented_key)->account);
    keeper_.use_invitation(context, request.presented_key);
    person.keys.insert(std::ranges::lower_bound(person.keys, request.key), request.key);
    keeper_.publish(context, {.people = {person}});
    log_info("admitted a login of account {}", person.name);
  }
  context.send(from, roster_for(roster, roster.holder_of(request.key)));
}

}  // namespace souk
