// Clears a node's auction, and decides which tasks run so that the shares hold over time.
//
// Each bidder has a lag: the core-seconds that it is owed. The one furthest behind starts its next task; if
// that does not fit, it alone gathers cores. When tasks are too long for that to keep up, some are paused.
#pragma once

#include <map>
#include <vector>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/market_protocol.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "market/auction.hpp"

namespace souk {

class Enforcer {
 public:
  using Allotments = std::vector<std::pair<AgentId, Allotment>>;
  /// How long a task stays paused, or a bidder waits for memory, before tasks are evicted to make room.
  static constexpr Duration eviction_delay = 60s;

  explicit Enforcer(Capacity capacity) : capacity_(capacity) {}

  /// Returns true for an agent's first claim.
  bool claim(const AgentId& agent, const Claim& claim, Instant now);
  void release(const AgentId& agent, Instant now);
  /// The allotments that change.
  Allotments allot(Instant now);
  Instant deadline() const { return review_at_; }

  Trade trade() const;
  std::vector<AgentId> agents() const;
  bool is_vacant() const { return bidder_of_.empty(); }
  double cores_wanted(std::optional<NodeId> except_from = std::nullopt) const;
  /// The price if one more task, of that weight, came with that bid.
  double price_with(const std::optional<Rate>& bid, double weight) const;

 private:
  struct Seat {
    Claim claim;
    double weight = 1;
    std::uint32_t planned = 0;
    Instant paused_since = never;

    std::uint32_t live() const { return claim.running + claim.paused; }
    double wanted() const { return static_cast<double>(claim.waiting + live()) * weight; }
  };
  struct Bidder {
    std::map<AgentId, Seat> seats;
    std::optional<Rate> bid;
    double entitlement = 0;
    double lag = 0;
    Instant absent_since = never;
    /// The memory of its next task, if the latest plan had no room for that.
    std::uint64_t memory_denied = 0;
    Instant denied_since = never;
  };
  struct Plan;
  /// Ordinary jobs bid as one, under this name. A job with a bid of its own goes by its id.
  static constexpr JobId ordinary{};

  void accrue(Instant now);
  std::vector<Bid> bids() const;
  void clear();
  bool is_owed_a_turn() const;
  void fill(Plan& plan);
  std::pair<const AgentId, Seat>* next_seat(Bidder& bidder);
  Allotments apply_plan(Instant now);
  void evict_for_memory(const Plan& plan, Allotments& allotments, Instant now);
  bool evict_long_paused(Allotments& allotments, Instant now);
  bool may_evict(const Bidder& denied, const Bidder& holder, const Seat& seat) const;
  Allotments evictions_for(const Bidder& denied, std::uint64_t memory_in_use) const;
  Rate rate_of(const Bidder& bidder) const { return bidder.bid.value_or(default_bid(capacity_.cpus)); }

  Capacity capacity_;
  std::map<JobId, Bidder> bidders_;
  std::map<AgentId, JobId> bidder_of_;
  /// When each job last started a task, or came: within a bidder, the longest wait goes first.
  std::map<JobId, std::uint64_t> turns_;
  std::uint64_t last_turn_ = 0;
  double price_ = 0;
  bool changed_ = false;
  Instant accrued_at_;
  Instant review_at_ = never;
};

}  // namespace souk
