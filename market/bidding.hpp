// The bids that are best for a buyer, in closed form. Rates are in credits an hour, and times in hours.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace souk {

/// Rivals count as bidding at least this, so that every formula has an answer.
inline constexpr double least_rivalry = 1e-6;

/// The bid that wins `wanted` of a node's `cores` from rivals who bid `rivalry`. Infinite for all of them.
double bid_to_win(double wanted, double cores, double rivalry);

/// One task of a sequence.
struct Leg {
  /// How long it would take if it could use its whole node.
  double hours = 0;
  /// What the others bid there.
  double rivalry = 0;
  /// The share of the node that it can use.
  double usable = 1;
};

struct Schedule {
  bool feasible = false;
  /// One for each leg. These and the outcome are set only if it is feasible.
  std::vector<double> bids;
  double hours = 0;
  double cost = 0;
};

Schedule least_time(std::span<const Leg> legs, double budget);
Schedule least_cost(std::span<const Leg> legs, double hours);

/// A node on which a job may spend part of a rate.
struct Lot {
  /// What the whole node is worth to the job.
  double value = 0;
  double rivalry = 0;
  double usable = 1;
};

/// The bids, `rate` at most in all, that win the most value.
std::vector<double> spread_rate(std::span<const Lot> lots, double rate);
/// The share of each lot to win, so as to have `value` at the least rate; or all that is usable.
std::vector<double> cheapest_shares(std::span<const Lot> lots, double value);

/// A node where a job with a fixed bid has tasks.
struct Pitch {
  std::uint64_t tasks = 0;
  /// How many of them the node could run at once.
  std::uint32_t slots = 0;
  double speed = 1;
  /// For one task.
  double floor = 0;
  double rivalry = 0;
};

/// Bids that add up to `rate`. Floors come first, in order, since a task that pays part of one runs only part
/// of the time. The rest is spread, and what is of no use now is bid all the same, against rivals to come.
std::vector<double> divide_fixed_bid(std::span<const Pitch> pitches, double rate);

}  // namespace souk
