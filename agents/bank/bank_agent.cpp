#include "agents/bank/bank_agent.hpp"

#include <algorithm>

#include "agents/bank/standings.hpp"
#include "platform/membership/membership_protocol.hpp"

namespace souk {
namespace {

constexpr Duration pay_period = 60s;
/// Between paydays income is brought up to date when it is asked about, but not so often that it rounds away.
constexpr Duration shortest_pay_period = 1s;
constexpr std::size_t grants_remembered = 256;

std::uint64_t origin_of(const JobId& job) { return static_cast<std::uint64_t>(job.origin); }

}  // namespace

void BankAgent::start(Context& context) {
  paid_until_ = context.now();
  context.notify(context.local(kinds::membership),
                 DeclareTenure{tenure_of(context.self().agent, context.hops())});
  context.save();
}

void BankAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<Statements, OverTheCounter, MoveHome, TabsStored>(
      envelope, [&](const auto& message) { on(context, envelope.from, message); });
}

TabRecord BankAgent::tab_of(const Context& context, const JobId& job) const {
  if (const auto found = unstored_.find(job); found != unstored_.end()) return found->second.first;
  return context.records()
      .get<TabRecord>(bank_tables::tabs, {origin_of(job), job.serial})
      .value_or(TabRecord{job});
}

void BankAgent::store(Context& context, const TabRecord& record) {
  const JobId& job = record.job;
  unstored_[job] = {record, ++writes_};
  context.put(bank_tables::tabs, {origin_of(job), job.serial}, record);
  if (record.tab.held > Credits{}) {
    context.put(bank_tables::holders, {origin_of(job), job.serial}, job);
  } else {
    context.erase(bank_tables::holders, {origin_of(job), job.serial});
  }
  context.save();
}

void BankAgent::on(Context& context, const Address& from, const TabsStored& stored) {
  if (from.node != context.node()) return;
  std::erase_if(unstored_, [&](const auto& entry) { return entry.second.second <= stored.writes; });
}

void BankAgent::on(Context& context, const Address& from, const Statements& batch) {
  pay_incomes(context);
  Covers answer;
  for (const Statement& statement : batch.statements) {
    TabRecord record = tab_of(context, statement.job);
    record.tab.account = statement.account;
    state_.ledger.charge(record.tab, statement.charges);
    if (statement.serial > record.serial) {
      record.serial = statement.serial;
      record.home = from.node;
      state_.ledger.cover(record.tab, statement.wanted);
    } else {
      context.tally("statement came again");
    }
    store(context, record);
    answer.covers.push_back({statement.job, statement.serial, record.tab.cover(),
                             state_.ledger.wallets().at(statement.account).balance});
  }
  context.send(from, answer);
  context.send(context.self(), TabsStored{writes_});
}

Balances BankAgent::balances_for(const Context& context, const Address& caller) const {
  const Roster& roster = context.roster();
  const bool sees_all = std::ranges::any_of(roster.people(), [&](const auto& entry) {
    return entry.second.admin && acts_for(caller, entry.first);
  });
  const double cores = cores_of(roster);
  Balances answer{state_.ledger.minted()};
  for (const auto& [name, wallet] : state_.ledger.wallets()) {
    if (!sees_all && !acts_for(caller, name)) continue;
    const Standing standing = standing_of(roster, name);
    answer.accounts.push_back({name, standing, standing.income(cores), wallet.balance, wallet.held});
  }
  return answer;
}

void BankAgent::grant(const GrantCredits& order) {
  std::vector<std::uint64_t>& tokens = state_.grants;
  if (std::ranges::find(tokens, order.token) != tokens.end()) return;
  if (tokens.size() >= grants_remembered) tokens.erase(tokens.begin());
  tokens.push_back(order.token);
  state_.ledger.grant(order.account, order.amount);
}

void BankAgent::on(Context& context, const Address& from, const OverTheCounter& errand) {
  const Address& caller = errand.envelope.from;
  const auto answer = [&](const auto& message) {
    context.send(from, OverTheCounter{make_envelope(caller, context.self(), message)});
  };
  pay_incomes(context);
  if (errand.envelope.holds<AskBalances>()) answer(balances_for(context, caller));
  dispatch<GrantCredits>(errand.envelope, [&](const GrantCredits& order) {
    if (context.disk_is_full())
      return answer(Refusal{false, "the disk of the bank's node is full; make room"});
    grant(order);
    context.save();
    answer(Agreed{});
  });
}

void BankAgent::on(Context& context, const Address& from, const MoveHome& order) {
  if (from.node == context.node() && !order.candidates.empty()) context.move_to(order.candidates.front());
}

/// By the boot clock, so setting the date pays nobody. Nothing is paid for the time that the bank was down.
void BankAgent::pay_incomes(Context& context) {
  const Duration period = context.now() - paid_until_;
  const double hours = period < shortest_pay_period ? 0 : in_seconds(period) / 3600;
  if (hours > 0) paid_until_ = context.now();
  const double cores = cores_of(context.roster());
  const Credits minted = state_.ledger.minted();
  for (const auto& [name, person] : context.roster().people()) {
    const Standing standing = standing_of(context.roster(), name);
    const double income = standing.income(cores).credits();
    const auto worth = [&](double time) { return Credits::of(std::min(income * time, Credits::most)); };
    // The default income grows with the grid, which most often has one small node when an account opens.
    state_.ledger.endow(name, standing.base_income ? Credits{} : worth(hours_of_endowment));
    state_.ledger.pay_income(name, worth(hours), worth(hours_of_savings));
  }
  if (state_.ledger.minted() != minted) context.save();
}

/// A job that lived on a node that has been removed will never release its hold itself.
void BankAgent::release_orphaned_holds(Context& context) {
  context.records().for_each<JobId>(bank_tables::holders, [&](const JobId& job) {
    TabRecord record = tab_of(context, job);
    if (!context.roster().is_removed(record.home)) return;
    state_.ledger.cover(record.tab, {});
    store(context, record);
  });
}

void BankAgent::settle(Context& context) {
  if (context.every(pay_period, payday_) && !context.disk_is_full()) pay_incomes(context);
  const Roster& roster = context.roster();
  if (std::exchange(roster_seen_, roster.digest()) == roster.digest()) return;
  const NodeId seat = address_of_bank(roster).node;
  // This one comes from a backup, or from a grid of one node that has joined another.
  if (seat != context.node() &&
      roster.find(seat)->tenure >= tenure_of(context.self().agent, context.hops())) {
    return context.retire();
  }
  release_orphaned_holds(context);
}

}  // namespace souk
