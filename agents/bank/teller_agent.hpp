// A node's counter for the bank. It keeps jobs' statements on disk until the bank has them, so that a job can
// end or be forgotten while the bank is away, and it founds the bank where the grid has none.
#pragma once

#include <set>

#include "agents/protocol/bank_protocol.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class TellerAgent final : public Agent {
 public:
  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  struct Errand {
    Envelope question;
    Instant give_up_at;
  };

  void on(Context& context, const Address& from, Statement statement);
  void on(Context& context, const Address& from, const Statements& stored);
  void on(Context& context, const Address& from, const Covers& answer);
  void on(Context& context, const Address& from, const OverTheCounter& answer);
  const Address& bank(const Context& context);
  static void found_bank(Context& context, std::uint64_t generation);
  void replace_lost_bank(Context& context);
  void repeat(Context& context);

  std::map<JobId, Statement> unanswered_;
  std::set<JobId> unsent_;
  /// By caller.
  std::map<Address, Errand> errands_;
  Address bank_;
  std::optional<std::uint64_t> roster_seen_;
  Instant repeat_at_ = never;
  Instant replace_at_ = never;
  JobId last_repeated_;
};

}  // namespace souk
