#include "agents/bank/teller_agent.hpp"

#include <fmt/format.h>

#include "agents/bank/bank_agent.hpp"
#include "agents/bank/standings.hpp"

namespace souk {
namespace {

constexpr Table statement_table{first_agent_table};
/// One record, once this node has founded the grid's first bank.
constexpr Table founding_table{first_agent_table + 1};

constexpr Duration repeat_interval = 1s;
constexpr Duration patience_of_clients = 5s;
/// Time for word to come that the bank had moved before its node was removed.
constexpr Duration mourning = 10s;
constexpr std::size_t statements_at_once = 512;

}  // namespace

void TellerAgent::start(Context& context) {
  context.records().for_each<Statement>(statement_table, [&](const Statement& statement) {
    unanswered_[statement.job] = statement;
    repeat_at_ = context.now();
  });
  const Member& own = context.roster().own();
  if (own.seniority > 0 || own.tenure > 0 || context.records().get<bool>(founding_table, {})) return;
  context.put(founding_table, {}, true);
  found_bank(context, 0);
}

void TellerAgent::found_bank(Context& context, std::uint64_t generation) {
  context.spawn(bank_id(generation), std::make_shared<BankAgent>(BankState{}));
}

const Address& TellerAgent::bank(const Context& context) {
  const std::uint64_t digest = context.roster().digest();
  if (std::exchange(roster_seen_, digest) != digest) bank_ = address_of_bank(context.roster());
  return bank_;
}

void TellerAgent::receive(Context& context, const Envelope& envelope) {
  if (envelope.holds<AskBalances>() || envelope.holds<GrantCredits>()) {
    errands_[envelope.from] = {envelope, context.now() + patience_of_clients};
    return context.notify(bank(context), OverTheCounter{envelope});
  }
  dispatch<Statement, Statements, Covers, OverTheCounter>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void TellerAgent::on(Context& context, const Address& /*from*/, Statement statement) {
  const JobId job = statement.job;
  context.put(statement_table, {static_cast<std::uint64_t>(job.origin), job.serial}, statement);
  unanswered_[job] = std::move(statement);
  unsent_.insert(job);
}

void TellerAgent::on(Context& context, const Address& /*from*/, const Statements& stored) {
  context.notify(bank(context), stored);
}

void TellerAgent::on(Context& context, const Address& /*from*/, const Covers& answer) {
  for (const Cover& cover : answer.covers) {
    const auto latest = unanswered_.find(cover.job);
    if (latest == unanswered_.end()) continue;
    const Address holder =
        cover.job.kind == kinds::booking ? context.local(kinds::booking) : Address{context.node(), cover.job};
    if (latest->second.wanted > Credits{}) context.notify(holder, cover);
    if (latest->second.serial > cover.serial) continue;
    context.erase(statement_table, {static_cast<std::uint64_t>(cover.job.origin), cover.job.serial});
    unsent_.erase(cover.job);
    unanswered_.erase(latest);
  }
}

void TellerAgent::on(Context& context, const Address& /*from*/, const OverTheCounter& answer) {
  if (errands_.erase(answer.envelope.to) > 0) context.send(answer.envelope);
}

/// The new bank starts from nothing, and open jobs' statements tell it their charges again.
void TellerAgent::replace_lost_bank(Context& context) {
  const Roster& roster = context.roster();
  if (!roster.is_removed(bank(context).node)) {
    replace_at_ = never;
    return;
  }
  replace_at_ = std::min(replace_at_, context.now() + mourning);
  for (auto& [caller, errand] : errands_) errand.give_up_at = context.now() + patience_of_clients;
  if (context.now() >= replace_at_) found_bank(context, bank(context).agent.serial + 1);
}

void TellerAgent::repeat(Context& context) {
  replace_lost_bank(context);
  auto next = unanswered_.upper_bound(last_repeated_);
  for (std::size_t left = std::min(unanswered_.size(), statements_at_once); left > 0; --left, ++next) {
    if (next == unanswered_.end()) next = unanswered_.begin();
    unsent_.insert(last_repeated_ = next->first);
  }
  std::erase_if(errands_, [&](const auto& entry) {
    const auto& [caller, errand] = entry;
    if (context.now() < errand.give_up_at) {
      context.notify(bank(context), OverTheCounter{errand.question});
      return false;
    }
    context.notify(caller, Refusal{false, fmt::format("the bank is on node {}, which does not answer; {}",
                                                      context.roster().name_of(bank(context).node),
                                                      errand.question.type == GrantCredits::type
                                                          ? "see `souk accounts` before you grant again"
                                                          : "jobs go on without it")});
    return true;
  });
}

void TellerAgent::settle(Context& context) {
  if (context.now() >= repeat_at_) {
    repeat_at_ = never;
    repeat(context);
  }
  while (!unsent_.empty()) {
    Statements batch;
    while (!unsent_.empty() && batch.statements.size() < statements_at_once) {
      batch.statements.push_back(unanswered_.at(unsent_.extract(unsent_.begin()).value()));
    }
    // By way of itself, so that they leave once they are on disk and do not pile up for a bank that is away.
    context.send(context.self(), batch);
  }
  const bool is_idle = unanswered_.empty() && errands_.empty();
  repeat_at_ = is_idle ? never : std::min(repeat_at_, context.now() + repeat_interval);
  context.wake_at(repeat_at_);
}

}  // namespace souk
