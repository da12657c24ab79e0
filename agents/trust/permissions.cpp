#include "agents/trust/permissions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "agents/protocol/account_protocol.hpp"
#include "agents/protocol/booking_protocol.hpp"
#include "agents/protocol/desk_protocol.hpp"
#include "agents/protocol/event_protocol.hpp"
#include "agents/protocol/guest_protocol.hpp"
#include "agents/protocol/job_protocol.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "agents/protocol/placement_protocol.hpp"
#include "agents/protocol/routing_protocol.hpp"
#include "agents/protocol/staging_protocol.hpp"
#include "agents/request/job_records.hpp"
#include "platform/container/container_protocol.hpp"
#include "platform/content/content_protocol.hpp"
#include "platform/content/stock_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"
#include "platform/store/backup_protocol.hpp"

namespace souk {
namespace {

enum class Who : std::uint8_t {
  /// Any account. The receiver shows and changes only what is the caller's own: see `acts_for`.
  anyone,
  administrator,
  /// Of the node that it is sent to.
  owner_or_administrator,
  /// Through the socket of the node that it is sent to.
  local,
};

struct Rule {
  MessageType message;
  Kind receiver;
  Who who = Who::anyone;
  /// What the caller is told that it may not do.
  const char* deed = "";
  void (*stamp)(Envelope&, const std::string&) = nullptr;
};

void set_account(Needs& needs, const std::string& account) { needs.account = account; }
void set_account(std::optional<Needs>& needs, const std::string& account) {
  if (needs) needs->account = account;
}

/// For a question about where tasks could run, which is always taken to be about the caller's own.
template <class Question>
constexpr Rule about_own_needs(Kind receiver) {
  return {.message = Question::type,
          .receiver = receiver,
          .stamp = [](Envelope& call, const std::string& account) {
            auto question = unpack<Question>(call.body);
            set_account(question.needs, account);
            call.body = pack(question);
          }};
}

constexpr std::array rules{
    Rule{Submit::type, kinds::desk},
    Rule{FindLastJob::type, kinds::desk},
    Rule{ListJobs::type, kinds::desk},
    Rule{AskStatus::type, kinds::request},
    Rule{ListTasks::type, kinds::request},
    Rule{ReadLogs::type, kinds::request},
    Rule{AskSpec::type, kinds::request},
    Rule{Cancel::type, kinds::request},
    Rule{Retry::type, kinds::request},
    Rule{Rebid::type, kinds::request},
    Rule{Forget::type, kinds::request},
    Rule{ListOutputs::type, kinds::request},
    Rule{OfferContent::type, kinds::content},
    Rule{AskContentUsage::type, kinds::content},
    Rule{ReadPieces::type, kinds::stockroom},
    Rule{Pieces::type, kinds::stockroom},
    Rule{AskResting::type, kinds::broker},
    Rule{ListAgents::type, kinds::container},
    Rule{ListGuests::type, kinds::guest_host},
    Rule{AskRoster::type, kinds::census},
    Rule{AskEvents::type, kinds::ticker},
    Rule{AskBalances::type, kinds::teller},
    Rule{ListBookings::type, kinds::booking},
    Rule{ChangeBooking::type, kinds::booking},
    Rule{CancelBooking::type, kinds::booking},
    about_own_needs<Reserve>(kinds::booking),
    about_own_needs<TakeCensus>(kinds::census),
    about_own_needs<Inquiry>(kinds::resource),
    about_own_needs<Trace>(kinds::tracer),
    Rule{SetDrain::type, kinds::resource, Who::owner_or_administrator, "drain or resume it"},
    Rule{SetPause::type, kinds::resource, Who::owner_or_administrator, "pause or resume it"},
    Rule{Invite::type, kinds::membership, Who::administrator, "invite"},
    Rule{RemoveMember::type, kinds::membership, Who::administrator, "remove a node"},
    Rule{AskForJobs::type, kinds::desk, Who::administrator, "remove a node"},
    Rule{AskPeople::type, kinds::membership, Who::administrator, "manage accounts"},
    Rule{ChangeAccount::type, kinds::membership, Who::administrator, "change an account"},
    Rule{RevokeAccount::type, kinds::membership, Who::administrator, "revoke an account"},
    Rule{GrantCredits::type, kinds::teller, Who::administrator, "grant credits"},
    Rule{ShutDown::type, kinds::resource, Who::local, "stop it"},
    Rule{CopyStore::type, kinds::backups, Who::local, "back it up"},
};

/// Empty if the caller is one of those that the rule names.
std::string objection(const Rule& rule, const Roster& roster, const Credentials& caller, NodeId node) {
  const Member& member = *roster.find(node);
  switch (rule.who) {
    case Who::anyone:
      return {};
    case Who::administrator:
      if (roster.is_admin(caller.account)) return {};
      return fmt::format("only an administrator may {}, and account {} is not one", rule.deed,
                         caller.account);
    case Who::owner_or_administrator:
      if (member.owner == caller.account || roster.is_admin(caller.account)) return {};
      return fmt::format("node {} belongs to {}; only its owner or an administrator may {}", member.name,
                         member.owner, rule.deed);
    case Who::local:
      if (caller.is_local && node == roster.self()) return {};
      break;
  }
  return fmt::format("only a command run in the state directory of node {} may {}", member.name, rule.deed);
}

}  // namespace

std::optional<Refusal> screen_call(const Roster& roster, const Credentials& caller, Envelope& call) {
  const auto* const rule = std::ranges::find_if(rules, [&](const Rule& candidate) {
    return candidate.message == call.type && candidate.receiver == call.to.agent.kind;
  });
  if (rule == rules.end())
    return Refusal{false, "the node takes no such message from a client; it may be an older release"};
  if (std::string why = objection(*rule, roster, caller, call.to.node); !why.empty())
    return Refusal{false, std::move(why)};
  if (rule->stamp != nullptr) rule->stamp(call, caller.account);
  return std::nullopt;
}

void make_jobs_private(Container& container) {
  container.make_private(kinds::guest_host,
                         [](const Archive& state) { return unarchive<HostState>(state).account; });
  container.make_private(kinds::request,
                         [](const Archive& state) { return unarchive<JobState>(state).account; });
  container.make_private(kinds::task,
                         [](const Archive& state) { return unarchive<Grant>(state).recipe.needs.account; });
}

}  // namespace souk
