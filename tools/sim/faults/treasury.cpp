#include "tools/sim/faults/treasury.hpp"

#include "agents/bank/standings.hpp"
#include "tools/sim/faults/auditor.hpp"

namespace souk::sim {
namespace {

std::optional<Ledger> ledger_on(VirtualHost& host, const AgentId& bank) {
  const std::optional<PackedAgent> packed = Records(host.disk(), bank).packed_agent();
  return packed ? std::optional(unarchive<BankState>(packed->state).ledger) : std::nullopt;
}

std::map<JobId, Tab> tabs_on(VirtualHost& host, const AgentId& bank) {
  std::map<JobId, Tab> tabs;
  Records(host.disk(), bank).for_each<TabRecord>(bank_tables::tabs, [&](const TabRecord& record) {
    tabs[record.job] = record.tab;
  });
  return tabs;
}

VirtualHost* seat_of_bank(Site& site) {
  const auto seat = std::ranges::find_if(
      site.hosts(), [&](VirtualHost& host) { return ledger_on(host, bank_id(0)).has_value(); });
  return seat == site.hosts().end() ? nullptr : &*seat;
}

}  // namespace

/// Each account's credits are worked out afresh from the tabs, so a payment made twice or not at all shows.
void check_bank(Site& site, VirtualHost& host, const AgentId& bank) {
  const std::optional<Ledger> ledger = ledger_on(host, bank);
  if (!ledger) return;
  const auto banks = std::ranges::count_if(
      site.hosts(), [&](VirtualHost& other) { return ledger_on(other, bank).has_value(); });
  require(banks == 1, "there are {} banks", banks);
  std::map<std::string, Credits> held;
  std::map<std::string, Credits> gained;
  for (const auto& [job, tab] : tabs_on(host, bank)) {
    held[tab.account] += tab.held;
    for (const auto& [payee, amount] : tab.paid) {
      gained[tab.account] -= amount;
      if (payee != tab.account) gained[payee] += amount;
    }
  }
  Credits all;
  for (const auto& [name, wallet] : ledger->wallets()) {
    all += wallet.balance + wallet.held;
    require(wallet.held == held[name], "the holds of {} are not those of its jobs", name);
    const Credits income = wallet.balance + wallet.held - wallet.endowed - gained[name];
    const double most = Standing().income(site.all_cpus()).credits() * in_seconds(site.world().now()) / 3600;
    require(income >= Credits{} && income.whole() <= most + 1e-3, "{} has {} credits from nowhere", name,
            income.whole());
  }
  require(all == ledger->minted(), "the accounts do not add up to what was minted");
}

void check_spending(Site& site, const PlannedJob& plan, const JobState& state) {
  const Credits spent = total_of(state.spending.charges);
  require(spent <= plan.highest_budget.value_or(spent), "job {} has spent past its budget", plan.number);
  const double hours = in_seconds(site.world().now() - plan.submitted_at) / 3600;
  require(!plan.spec().bid || spent.whole() <= plan.spec().bid->credits() * hours + 1e-6,
          "job {} has paid more than its bid", plan.number);
}

std::map<JobId, Tab> tabs_of_bank(Site& site) {
  VirtualHost* seat = seat_of_bank(site);
  return seat == nullptr ? std::map<JobId, Tab>() : tabs_on(*seat, bank_id(0));
}

void check_final_accounts(Site& site, const std::vector<StoredJob>& jobs) {
  const auto is_settled = [&] {
    if (seat_of_bank(site) == nullptr) return false;
    std::map<JobId, Tab> tabs = tabs_of_bank(site);
    const auto is_paid = [&](const StoredJob& job) {
      return tabs[job.id].paid == job.state.spending.charges;
    };
    return std::ranges::all_of(jobs, is_paid) &&
           std::ranges::all_of(tabs, [](const auto& entry) { return entry.second.held == Credits{}; });
  };
  for (int seconds = 0; seconds < 30 && !is_settled(); ++seconds) site.world().run_for(1s);
  require(is_settled(), "the bank lacks a job's charges, or holds credits for one that has ended");
}

}  // namespace souk::sim
