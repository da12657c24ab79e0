// The market: every job bids for its deadline by the production strategy, from its account's savings.
#pragma once

#include <set>

#include "tools/sim/market/auction_policy.hpp"

namespace souk::sim {

class MarketPolicy final : public AuctionPolicy {
 public:
  MarketPolicy(FlowGrid& grid, const Scenario& scenario);

  void on_arrival(FlowJob& job) override;
  double next_review() const override { return reviews_.empty() ? no_time : reviews_.begin()->first; }
  void on_review() override;

 private:
  struct Account {
    Rate default_bid;
    /// In credits an hour.
    double income = 0;
    double balance = 0;
    double spending = 0;
    double balanced_at = 0;
    std::uint64_t jobs_with_aims = 0;
  };

  Aim aim_of(const FlowJob& job) const override;
  Rate default_bid_of(const FlowJob& job) const override {
    return accounts_[job.submission.account].default_bid;
  }
  void on_news(FlowJob& job) override;
  void on_cleared(std::size_t node, double price) override;

  Account& balanced(std::size_t account);
  void review_at(const FlowJob& job, double time);
  void plan(FlowJob& job);

  std::vector<Account> accounts_;
  /// By node: who pays at what rate.
  std::vector<std::vector<std::pair<std::size_t, double>>> charges_;
  /// Each job has one until it ends or its deadline passes.
  std::set<std::pair<double, std::size_t>> reviews_;
  std::vector<double> review_times_;
};

}  // namespace souk::sim
