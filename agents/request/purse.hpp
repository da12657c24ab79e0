// A job's money: the charges that it accepts, and the credits that the bank holds for its bids.
#pragma once

#include "agents/protocol/bank_protocol.hpp"
#include "agents/protocol/market_protocol.hpp"
#include "agents/request/job_records.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Purse {
 public:
  Purse(JobState& state, const JobSpec& spec) : state_(state), spec_(spec) {}

  /// A statement that an earlier home made may never have reached the bank.
  void resume(Context& context, bool has_moved);
  /// Accepts what the posting's bill has grown by, as far as the budget, the cover and the bid allow.
  /// The rest is the node's loss.
  void take(Context& context, Posting& posting, const Bill& bill);
  void on(Context& context, const Cover& answer);
  /// Asks the bank to hold that much. A microcredit is enough to learn the balance.
  void wish_for(Credits hold) { wish_ = hold; }
  void settle(Context& context);
  /// Releases the hold.
  void close(Context& context);

  Credits spent() const { return total_of(state_.spending.charges); }
  std::optional<Credits> budget_left() const;
  Credits cover_left() const { return std::max(state_.spending.cover - spent(), Credits{}); }
  /// What the account could still pay for this job.
  Credits funds() const { return cover_left() + std::max(balance_, Credits{}); }
  /// For a moment after it first asks, a job bids as if the bank had said yes.
  bool is_on_trust(Instant now) const;
  bool has_heard_from_bank() const { return has_heard_; }
  Funding funding(Instant now) const;

 private:
  void count_bidding_time(Instant now);
  bool has_news(Instant now) const;
  void state_account(Context& context);

  JobState& state_;
  const JobSpec& spec_;
  Credits wish_;
  Credits balance_;
  Credits stated_spent_;
  bool has_heard_ = false;
  Instant stated_at_;
  Instant unanswered_since_ = never;
  /// Grows while the account has nothing to give.
  Duration gap_{};
  /// Answers to statements before this one are about a hold that has been released.
  std::uint64_t first_serial_ = 0;
  Instant counted_until_ = never;
};

}  // namespace souk
