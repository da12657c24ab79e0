#include "platform/membership/administration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/core/log.hpp"

namespace souk {
namespace {

/// Why the account cannot be changed, or cannot lose its powers if that is part of the change.
std::optional<Refusal> check_change(const Roster& roster, const std::string& name, bool takes_powers) {
  if (roster.person(name) == nullptr) return no_such_account(name);
  // An administrator who has neither a login nor a node could not take over.
  const auto is_other_admin = [&](const auto& entry) {
    const auto is_theirs = [&](NodeId node) { return roster.find(node)->owner == entry.first; };
    return entry.first != name && roster.is_admin(entry.first) &&
           (!entry.second.keys.empty() || std::ranges::any_of(roster.current(), is_theirs));
  };
  if (!takes_powers || !roster.is_admin(name) || std::ranges::any_of(roster.people(), is_other_admin))
    return std::nullopt;
  return Refusal{false,
                 fmt::format("{} is the last administrator; first give `souk account NAME --admin` for "
                             "someone who has logged in",
                             name)};
}

}  // namespace

bool Administration::receive(Context& context, const Envelope& envelope) {
  return dispatch<AskPeople, ChangeAccount, RevokeAccount, RemoveMember>(
      envelope, [&](const auto& message) { on(context, envelope.from, message); });
}

void Administration::on(Context& context, const Address& from, const AskPeople& /*question*/) {
  context.notify(from, Members{.people = whole_roster(context.roster()).people});
}

void Administration::on(Context& context, const Address& from, const ChangeAccount& order) {
  if (const auto refusal = check_change(context.roster(), order.name, order.admin == false))
    return context.notify(from, *refusal);
  if (!order.unix_login.value_or("").empty()) {
    if (const std::string why = objection_to_user_name(*order.unix_login); !why.empty())
      return context.notify(from, Refusal{true, "--unix " + why});
  }
  Person person = *context.roster().person(order.name);
  person.admin = order.admin.value_or(person.admin);
  person.unix_login = order.unix_login.value_or(person.unix_login);
  person.standing = order.standing.value_or(person.standing);
  ++person.revision;
  keeper_.publish(context, {.people = {person}});
  context.send(from, Agreed{});
}

void Administration::on(Context& context, const Address& from, const RevokeAccount& order) {
  const Roster& roster = context.roster();
  if (const auto refusal = check_change(roster, order.name, true)) return context.notify(from, *refusal);
  if (roster.own().owner == order.name) {
    return context.notify(
        from,
        Refusal{false, fmt::format("node {} belongs to {} and cannot remove itself; run this on someone "
                                   "else's node",
                                   roster.own().name, order.name)});
  }
  Members entries{.people = {*roster.person(order.name)}};
  entries.people.front().revoked = true;
  entries.members = removal_of(roster, [&](const Member& member) { return member.owner == order.name; });
  keeper_.expel(context, entries);
  log_info("revoked account {}", order.name);
  context.send(from, Agreed{});
}

void Administration::on(Context& context, const Address& from, const RemoveMember& order) {
  const Member* held = context.roster().find(order.node);
  if (held == nullptr || order.node == context.node())
    return context.notify(from, Refusal{true, "a node cannot remove itself; run this on another node"});
  // Only their gateway would ever remove its pilots.
  Members entries{removal_of(context.roster(), [&](const Member& member) {
    return member.pilot && member.pilot->gateway == order.node;
  })};
  entries.members.emplace_back(*held).removed = true;
  keeper_.expel(context, entries);
  context.send(from, Agreed{});
}

}  // namespace souk
