// The commands that show and manage accounts: accounts, account and revoke.
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "agents/protocol/account_protocol.hpp"
#include "agents/protocol/desk_protocol.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/listings.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr Duration removal_timeout = 2s;

std::vector<Person> visible_people(Connection& connection) {
  if (connection.is_admin()) return connection.ask<Members>(kinds::membership, AskPeople{}).people;
  return connection.ask<Members>(kinds::census, AskRoster{}).people;
}

Person person_named(Connection& connection, const std::string& name) {
  const std::vector<Person> people = connection.ask<Members>(kinds::membership, AskPeople{}).people;
  const auto found = std::ranges::find(people, name, &Person::name);
  if (found == people.end()) no_such_account(name).raise();
  return *found;
}

void print_accounts(const Json& listing, const std::optional<std::string>& only) {
  TextTable table({"NAME", "CLASS", "BALANCE", "HELD", "INCOME", "UNIX", "ROLE"});
  for (const Json& account : listing["accounts"]) {
    if (only && account["name"] != *only) continue;
    const auto credits = [&](const char* field) {
      return Credits{account[field].get<std::int64_t>()}.whole();
    };
    table.add({account["name"], account["class"], fmt::format("{:.2f}", credits("balance")),
               fmt::format("{:.2f}", credits("held")), fmt::format("{:.6g}/h", credits("income")),
               account["unix"].is_null() ? "" : account["unix"].get<std::string>(),
               account["revoked"] == true ? "revoked"
               : account["admin"] == true ? "administrator"
                                          : ""});
  }
  table.flush();
}

int accounts(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  const Json listing = fetch_accounts(connection);
  arguments.has("json") ? print(dump(listing) + '\n') : print_accounts(listing, std::nullopt);
  return 0;
}

AccountClass parse_class(const std::string& text) {
  for (const AccountClass rank : all_classes) {
    if (name_of(rank) == text) return rank;
  }
  throw Error(Fault::input, fmt::format("--class needs high, normal or low, not '{}'", text.substr(0, 80)));
}

ChangeAccount change_from(const Arguments& arguments, const Person& person) {
  ChangeAccount change{.name = person.name, .unix_login = arguments.value("unix")};
  if (change.unix_login == "-") change.unix_login = "";
  if (arguments.has("admin") || arguments.has("no-admin")) change.admin = arguments.has("admin");
  if (!arguments.has("class") && !arguments.has("income")) return change;
  Standing standing = person.standing.empty() ? Standing() : unpack<Standing>(person.standing);
  if (const auto rank = arguments.value("class")) standing.rank = parse_class(*rank);
  if (const auto income = arguments.value("income"))
    standing.base_income =
        *income == "default" ? std::nullopt : std::optional(parse_rate("--income", *income));
  change.standing = pack(standing);
  return change;
}

std::optional<GrantCredits> grant_from(const Arguments& arguments) {
  const auto text = arguments.value("grant");
  if (!text) return std::nullopt;
  std::random_device entropy;
  return GrantCredits{arguments.operands.front(), parse_credits("--grant", *text),
                      std::uniform_int_distribution<std::uint64_t>()(entropy)};
}

int account(const Arguments& arguments) {
  if (arguments.has("admin") && arguments.has("no-admin"))
    throw Error(Fault::input, "give --admin or --no-admin, not both");
  const std::optional<GrantCredits> grant = grant_from(arguments);
  const std::string& name = arguments.operands.front();
  Connection connection(directory_of(arguments));
  const bool only_asks = arguments.options.size() == (arguments.has("dir") ? 1 : 0);
  const Person person = only_asks && name == connection.account() ? Person() : person_named(connection, name);
  if (only_asks) {
    print_accounts(fetch_accounts(connection), name);
    return 0;
  }
  const ChangeAccount change = change_from(arguments, person);
  const bool changes = change.admin.has_value() || change.unix_login || change.standing;
  // First, since the change may take away the right to grant.
  if (grant) {
    connection.ask<Agreed>(kinds::teller, *grant);
    notice(fmt::format("granted {} credits to {}", grant->amount.whole(), name));
  }
  if (changes) {
    connection.ask<Agreed>(kinds::membership, change);
    notice(fmt::format("changed account {}", name));
  }
  return 0;
}

std::vector<NodeId> nodes_of(Connection& connection, const std::string& name) {
  std::vector<NodeId> nodes = connection.roster().current();
  std::erase_if(nodes, [&](NodeId node) { return connection.roster().find(node)->owner != name; });
  return nodes;
}

void check_for_others_jobs(Connection& connection, NodeId node, const std::string& name) {
  const auto answer = connection.exchange(make_envelope(address_at(node, kinds::desk), {}, AskForJobs{name}),
                                          removal_timeout);
  if (!answer || !open_answer<HasJobs>(*answer).any) return;
  throw Error(
      Fault::operation,
      fmt::format("{0}'s node {1} is the home of other people's jobs, which would be lost; move them with "
                  "`souk drain {1} --wait`, or give --force",
                  name, connection.name_of(node)));
}

int revoke_account(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  Connection connection(directory_of(arguments));
  if (person_named(connection, name).revoked) {
    notice(name + " had been revoked already");
    return 0;
  }
  std::vector<std::string> removed;
  const std::vector<NodeId> nodes = nodes_of(connection, name);
  const bool will_be_refused = std::ranges::count(nodes, connection.entrance()) > 0;
  for (const NodeId node : nodes) {
    if (!arguments.has("force") && !will_be_refused) check_for_others_jobs(connection, node, name);
    removed.push_back(connection.name_of(node));
  }
  connection.ask<Agreed>(kinds::membership, RevokeAccount{name});
  notice(fmt::format("{} is revoked, and their unfinished jobs are being cancelled", name));
  if (!removed.empty()) {
    notice(fmt::format("removed their {}, with any jobs that lived there: {}",
                       removed.size() == 1 ? "node" : "nodes", list_some(removed)));
  }
  return 0;
}

}  // namespace

Json fetch_accounts(Connection& connection) {
  const auto balances = connection.ask<Balances>(kinds::teller, AskBalances{});
  const std::vector<Person> people = visible_people(connection);
  Json listed = Json::array();
  for (const Balances::Entry& entry : balances.accounts) {
    const auto found = std::ranges::find(people, entry.name, &Person::name);
    const Person person = found != people.end() ? *found : Person();
    listed.push_back({{"name", entry.name},
                      {"class", name_of(entry.standing.rank)},
                      {"balance", entry.balance.micro},
                      {"held", entry.held.micro},
                      {"income", entry.income.microcredits_an_hour},
                      {"unix", person.unix_login.empty() ? Json() : Json(person.unix_login)},
                      {"admin", person.admin && !person.revoked},
                      {"revoked", person.revoked}});
  }
  return {{"minted", balances.minted.micro}, {"accounts", listed}};
}

Command accounts_command() {
  return {.name = "accounts",
          .summary = "Show your account's credits or, to an administrator, everyone's",
          .options = {json_option()},
          .footer = "HELD is set aside for open jobs. JSON gives whole microcredits, and income by the hour.",
          .run = accounts};
}

Command account_command() {
  return {.name = "account",
          .summary = "Change an account, or grant it credits",
          .operands = Operands::one,
          .operand_name = "NAME",
          .options = {{"class", "CLASS", "high, normal or low, which multiply its income by 4, 1 and 1/4"},
                      {"income", "RATE",
                       "Credits an hour before that, or default: one for each core of the grid"},
                      {"grant", "CREDITS", "Add this to its balance, once"},
                      {"admin", "", "Make it an administrator"},
                      {"no-admin", "", "Take that away"},
                      {"unix", "LOGIN", "The Unix user that nodes run by root give its tasks; - for none"}},
          .footer = "For administrators. With no option, it shows the account.",
          .run = account};
}

Command revoke_command() {
  return {.name = "revoke",
          .summary = "Shut a person out: their keys, invitations, unfinished jobs and nodes",
          .operands = Operands::one,
          .operand_name = "NAME",
          .options = {{"force", "", "Even if one of their nodes is the home of other people's jobs"}},
          .footer = "`souk invite --user NAME` lets them back in with new keys, as after a lost laptop.",
          .run = revoke_account};
}

}  // namespace souk
