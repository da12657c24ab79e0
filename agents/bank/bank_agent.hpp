// The grid's one bank: it pays incomes, holds credits for jobs and settles their charges.
//
// No task waits for it. While it cannot be reached, tellers keep the statements and jobs bid the default.
#pragma once

#include "agents/protocol/account_protocol.hpp"
#include "agents/protocol/bank_protocol.hpp"
#include "agents/protocol/job_protocol.hpp"
#include "platform/container/agent.hpp"

namespace souk {

struct BankState {
  static constexpr std::uint32_t state_version = 1;

  Ledger ledger;
  /// The tokens of the latest grants.
  std::vector<std::uint64_t> grants;
  SOUK_FIELDS(ledger, grants)
};

/// A tab outlives its job, since a statement may still be on its way.
struct TabRecord {
  JobId job;
  Tab tab;
  std::uint64_t serial = 0;
  NodeId home{};
  SOUK_FIELDS(job, tab, serial, home)
};

namespace bank_tables {
/// Both by job. The second has the ids of those with a hold.
inline constexpr Table tabs{first_agent_table};
inline constexpr Table holders{first_agent_table + 1};
}  // namespace bank_tables

class BankAgent final : public Agent {
 public:
  explicit BankAgent(BankState state) : state_(std::move(state)) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  Archive state() const override { return archive(state_); }

 private:
  /// To itself: the tabs written up to this one can be read from the store.
  struct TabsStored {
    std::uint64_t writes = 0;
    SOUK_MESSAGE(TabsStored, writes)
  };

  void on(Context& context, const Address& from, const Statements& batch);
  void on(Context& context, const Address& from, const OverTheCounter& errand);
  static void on(Context& context, const Address& from, const MoveHome& order);
  void on(Context& context, const Address& from, const TabsStored& stored);
  Balances balances_for(const Context& context, const Address& caller) const;
  void grant(const GrantCredits& order);
  void pay_incomes(Context& context);
  void release_orphaned_holds(Context& context);
  TabRecord tab_of(const Context& context, const JobId& job) const;
  void store(Context& context, const TabRecord& record);

  BankState state_;
  /// Each with the number of its write.
  std::map<JobId, std::pair<TabRecord, std::uint64_t>> unstored_;
  std::uint64_t writes_ = 0;
  Instant paid_until_;
  Instant payday_;
  std::uint64_t roster_seen_ = 0;
};

}  // namespace souk
