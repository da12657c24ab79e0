#include "agents/census/census_agent.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"
#include "platform/codec/digest.hpp"
#include "platform/membership/roster_keeper.hpp"

namespace souk {
namespace {

constexpr Duration patience = 1500ms;
constexpr Duration patience_with_the_silent = 150ms;
/// Long enough to spare a burst of submissions, and short enough to notice a node that has just gone.
constexpr Duration memory = 1s;
constexpr std::size_t max_remembered = 64;
constexpr std::ptrdiff_t max_polls_for_account = 1024;

}  // namespace

void CensusAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<TakeCensus, NodeReport, AskRoster>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void CensusAgent::on(Context& context, const Address& from, const AskRoster& /*question*/) {
  const Roster& roster = context.roster();
  context.notify(from, from.agent.kind == kinds::client ? roster_for(roster, roster.caller(from))
                                                        : whole_roster(roster));
}

void CensusAgent::on(Context& context, const Address& from, const TakeCensus& question) {
  const std::uint64_t subject = digest(pack(std::pair(question.needs, context.roster().digest())));
  const auto known = remembered_.find(subject);
  if (question.may_be_stale && known != remembered_.end() && context.now() < known->second.until) {
    return context.notify(from, known->second.census);
  }
  const auto is_theirs = [&](const auto& entry) {
    return entry.second.asker.agent.child == from.agent.child;
  };
  if (std::ranges::count_if(polls_, is_theirs) >= max_polls_for_account)
    return context.notify(from, Refusal{false, "too many listings at once; try again"});
  const std::uint64_t token = context.random();
  Poll& poll = polls_[token] = {from, subject, context.now()};
  for (const NodeId node : context.roster().current()) {
    poll.awaited.insert(node);
    context.notify(address_at(node, kinds::resource), Inquiry{token, question.needs});
  }
}

void CensusAgent::on(Context& /*context*/, const Address& from, NodeReport report) {
  silent_.erase(from.node);
  if (std::exchange(last_reports_[from.node], report).state != report.state) remembered_.clear();
  const auto poll = polls_.find(report.token);
  if (poll != polls_.end() && poll->second.awaited.erase(from.node) > 0)
    poll->second.reports[from.node] = std::move(report);
}

Instant CensusAgent::deadline(const Poll& poll) const {
  if (poll.awaited.empty()) return poll.began;
  return poll.began + (std::ranges::includes(silent_, poll.awaited) ? patience_with_the_silent : patience);
}

void CensusAgent::conclude(Context& context, Poll& poll) {
  for (const NodeId node : poll.awaited) {
    silent_.insert(node);
    const NodeReport& last = last_reports_[node];
    poll.reports[node] = {.capacity = last.capacity,
                          .labels = last.labels,
                          .version = last.version,
                          .problem = "does not answer"};
  }
  Census census;
  for (auto& [node, report] : poll.reports) {
    const Member* member = context.roster().find(node);
    // One that has taken its leave since it was asked is not lost.
    if (member != nullptr && !member->away && !member->removed)
      census.nodes.push_back({node, *member, std::move(report)});
  }
  std::erase_if(last_reports_,
                [&](const auto& entry) { return context.roster().find(entry.first) == nullptr; });
  std::ranges::stable_sort(census.nodes, {},
                           [](const Census::Entry& entry) { return entry.member.seniority; });
  context.notify(poll.asker, census);
  if (std::ranges::none_of(census.nodes,
                           [](const Census::Entry& entry) { return entry.report.problem.empty(); }))
    return;
  if (remembered_.size() >= max_remembered) remembered_.clear();
  remembered_[poll.subject] = {std::move(census), context.now() + memory};
}

void CensusAgent::settle(Context& context) {
  for (auto poll = polls_.begin(); poll != polls_.end();) {
    const Instant due = deadline(poll->second);
    if (context.now() < due) {
      context.wake_at(due);
      ++poll;
    } else {
      conclude(context, poll->second);
      poll = polls_.erase(poll);
    }
  }
}

}  // namespace souk
