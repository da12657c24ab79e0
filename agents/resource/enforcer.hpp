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
#include "agents/resource/till.hpp"
#include "market/auction.hpp"
#include "market/meter.hpp"

namespace souk {

class Enforcer {
 public:
  using Allotments = std::vector<std::pair<AgentId, Allotment>>;
  /// Cores, by account and reservation.
  using Bookings = std::map<std::pair<std::string, std::string>, double>;
  /// How long a task stays paused, or a bidder waits for memory, before tasks are evicted to make room.
  static constexpr Duration eviction_delay = 60s;

  explicit Enforcer(Capacity capacity) : capacity_(capacity) {}

  /// A firm floor holds each bidder to the cores that it pays for. Any other only sets what is charged.
  void set_floor(double price, bool is_firm, Instant now);
  /// By account. One that is not named has the usual standing.
  void set_default_bids(std::map<std::string, Rate> bids, Instant now);

  /// Tasks under these go before all others, up to their cores, and are not charged. Returns true if they
  /// have changed.
  bool set_bookings(Bookings bookings, Instant now);
  double booked_cores(const std::string& account, const std::string& reservation) const;

  /// So many cores are the owner's for now, whoever bids or has booked. Unless that is all of them, one task
  /// may run however wide it is. Returns true if the number has changed.
  bool withhold(std::uint32_t cores, Instant now);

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
  std::uint64_t gpus_wanted(NodeId except_from) const;
  /// Paused tasks keep theirs.
  std::uint32_t busy_gpus() const;
  /// The price if one more task, of that weight, came with that bid.
  double price_with(const std::string& account, const std::optional<Rate>& bid, double weight) const;
  /// Every bid but that job's own.
  std::vector<Bid> bids(const JobId& except = {}) const;
  /// For the agents that watch their rivals.
  std::map<AgentId, Rivalry> rivalries() const;
  /// Those that a newcomer with that bid would have.
  Rivals rivals_for(const JobId& job, const Bid& bid) const;
  double floor() const { return floor_; }
  /// The most cores whose floor that rate pays.
  double cores_within(Rate rate) const;
  Rate default_bid(const std::string& account) const;
  Till& till() { return till_; }

 private:
  struct Seat {
    Claim claim;
    double weight = 1;
    std::uint32_t planned = 0;
    Instant paused_since = never;
    /// In the latest plan.
    bool lacks_gpus = false;

    std::uint32_t live() const { return claim.running + claim.paused; }
    /// Those that hold memory and GPUs.
    std::uint32_t started() const { return live() + claim.stranded; }
    double wanted() const { return static_cast<double>(claim.waiting + live()) * weight; }
  };
  /// An account's ordinary jobs bid as one, and so do those of its jobs that bid nothing.
  struct Name {
    std::string account;
    bool has_own_bid = false;
    JobId job;
    std::string reservation;
    auto operator<=>(const Name&) const = default;
  };
  struct Bidder {
    std::map<AgentId, Seat> seats;
    Rate rate;
    Meter meter;
    /// Not zero for the tasks of a booking.
    double booked = 0;
    double planned = 0;
    double entitlement = 0;
    double lag = 0;
    /// Core-seconds whose floor it has paid for and not used. It may use part of a core by taking turns with
    /// nobody.
    double paid_ahead = 0;
    Instant absent_since = never;
    /// The memory of its next task, if the latest plan had no room for that.
    std::uint64_t memory_denied = 0;
    Instant denied_since = never;
    /// For a booking, which need not wait the first time: when it may next have tasks evicted.
    Instant evict_at;

    double cores_in_use() const;
  };
  /// In core-seconds. Below this, waiting for a task to end is better than pausing one.
  static constexpr double lag_worth_a_pause = 0.05;

  struct Plan;

  void accrue(Instant now);
  void unseat(const AgentId& agent, Instant now);
  void charge(double seconds);
  double gpu_coverage(const Bidder& bidder) const;
  bool is_overfull() const;
  double demand_of(const Bidder& bidder) const;
  bool can_afford(const Bidder& bidder, double weight) const;
  Clearing auction(std::span<const Bid> all) const;
  bool is_booking_short() const;
  void clear();
  bool needs_fresh_plan() const;
  void fill(Plan& plan);
  std::pair<const AgentId, Seat>* next_seat(Bidder& bidder);
  Allotments apply_plan(Instant now);
  void evict_for_memory(bool is_short, std::uint64_t memory_in_use, Allotments& allotments, Instant now);
  bool evict_long_paused(Allotments& allotments, bool for_gpus, Instant now);
  static bool may_evict(const Bidder& denied, const Bidder& holder, const Seat& seat);
  Allotments evictions_for(const Bidder& denied, std::uint64_t memory_in_use) const;

  Capacity capacity_;
  double floor_ = 0;
  bool floor_is_firm_ = true;
  std::map<std::string, Rate> default_bids_;
  Bookings bookings_;
  std::uint32_t withheld_ = 0;
  /// As the agents were last told.
  bool owner_first_ = false;
  std::map<Name, Bidder> bidders_;
  std::map<AgentId, Name> bidder_of_;
  /// When each job last started a task, or came: within a bidder, the longest wait goes first.
  std::map<JobId, std::uint64_t> turns_;
  std::uint64_t last_turn_ = 0;
  double price_ = 0;
  /// The price, or the floor alone while only one account bids.
  double charged_price_ = 0;
  Till till_;
  bool changed_ = false;
  Instant accrued_at_;
  Instant review_at_ = never;
};

}  // namespace souk
