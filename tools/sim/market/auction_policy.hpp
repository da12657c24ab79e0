// Every node holds an auction, and tasks are placed as a home's pool places them.
//
// By itself this is round-robin: each job makes the same bid on every node, and so gets equal turns there.
#pragma once

#include <list>
#include <set>

#include "market/strategy.hpp"
#include "tools/sim/market/flow_grid.hpp"

namespace souk::sim {

/// The price at which task agents that answer one another's bids come to rest. Searches from `guess`.
double resting_price(double cores, std::span<const Mandate> mandates, std::span<const Bid> bids,
                     double guess);

class AuctionPolicy : public Policy {
 public:
  AuctionPolicy(FlowGrid& grid, const Scenario& scenario);

  void on_arrival(FlowJob& job) override;
  void on_tasks_ended(FlowJob& job, std::size_t node) override;

 protected:
  /// The outcome of a node's latest auction.
  struct Trade {
    double price = 0;
    double demand = 0;
  };

  virtual Aim aim_of(const FlowJob& job) const;
  virtual Rate default_bid_of(const FlowJob& job) const;
  /// Before a job's first task is placed, and after any starts or ends.
  virtual void on_news(FlowJob& job);
  virtual void on_cleared(std::size_t /*node*/, double /*price*/) {}

  NodeView view_of(const FlowJob& job, std::size_t node) const;
  /// One for each node; with none, the job shares its account's default bid.
  void set_mandates(FlowJob& job, std::vector<Mandate> mandates);
  /// Clears the auctions that have changed, and starts the tasks that win cores.
  void settle();

  FlowGrid& grid_;

 private:
  /// A job with mandates, or an account. Its jobs with queued tasks take turns.
  struct Bidder {
    std::list<FlowJob*> line;
    /// Its position in the auction that is being cleared.
    std::size_t entry = 0;
  };
  struct Entry {
    std::size_t bidder = 0;
    double started = 0;
  };

  std::size_t bidder_of(const FlowJob& job) const;
  bool has_seat(std::size_t bidder, std::size_t node) const;
  void join_line(FlowJob& job);
  void leave_line(FlowJob& job);
  void place(FlowJob& job);
  void enter_bidders(std::size_t node);
  void clear(std::size_t node);
  void start_next(std::size_t bidder, std::size_t node);

  /// Jobs by their index, then accounts.
  std::vector<Bidder> bidders_;
  std::vector<std::vector<Mandate>> mandates_;
  /// The bidders with queued tasks. Each has one waiting on every node.
  std::set<std::size_t> waiting_;
  std::vector<Trade> trades_;
  std::set<std::size_t> changed_;
  std::vector<Entry> entries_;
  std::vector<Mandate> entry_mandates_;
  std::vector<Bid> bids_;
};

}  // namespace souk::sim
