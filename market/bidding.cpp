#include "market/bidding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace souk {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double rivalry_of(const auto& place) { return std::max(place.rivalry, least_rivalry); }

/// A higher bid wins nothing that could be used.
double cap_of(const auto& place) { return bid_to_win(place.usable, 1, rivalry_of(place)); }

/// Each optimum makes some quantity a linear function of one multiplier, between two limits.
struct Ramp {
  double slope;
  double offset;
  double least;
  double most;

  double at(double level) const { return std::clamp(slope * level + offset, least, most); }
};

/// The multiplier at which the ramps add up to `total`. Infinite if they never reach it.
double level_for(const std::vector<Ramp>& ramps, double total) {
  std::vector<double> bends;
  for (const Ramp& ramp : ramps) {
    if (ramp.slope <= 0) continue;
    bends.push_back((ramp.least - ramp.offset) / ramp.slope);
    if (ramp.most < infinity) bends.push_back((ramp.most - ramp.offset) / ramp.slope);
  }
  if (bends.empty()) return infinity;
  std::ranges::sort(bends);
  const auto sum_at = [&](double level) {
    double sum = 0;
    for (const Ramp& ramp : ramps) sum += ramp.at(level);
    return sum;
  };
  const auto above = std::ranges::partition_point(bends, [&](double bend) { return sum_at(bend) < total; });
  if (above == bends.begin()) return *above;
  // The sum is linear between two bends, and beyond the last.
  const double from = *std::prev(above);
  const double to = above == bends.end() ? from + std::abs(from) + 1 : *above;
  const double rise = sum_at(to) - sum_at(from);
  return rise > 0 ? from + (to - from) * (total - sum_at(from)) / rise : infinity;
}

/// Bids `multiplier` times the square root of the rivalry on each leg.
Schedule schedule_at(std::span<const Leg> legs, double multiplier) {
  Schedule schedule{.feasible = true};
  for (const Leg& leg : legs) {
    const double rivalry = rivalry_of(leg);
    const double bid = leg.hours > 0 ? std::min(multiplier * std::sqrt(rivalry), cap_of(leg)) : 0;
    schedule.bids.push_back(bid);
    if (leg.hours <= 0) continue;
    schedule.hours += leg.hours * (1 + rivalry / bid);
    schedule.cost += leg.hours * (bid + rivalry);
  }
  return schedule;
}

}  // namespace

double bid_to_win(double wanted, double cores, double rivalry) {
  return wanted < cores ? rivalry * wanted / (cores - wanted) : infinity;
}

Schedule least_time(std::span<const Leg> legs, double budget) {
  std::vector<Ramp> costs;
  for (const Leg& leg : legs) {
    if (leg.hours <= 0) continue;
    budget -= leg.hours * rivalry_of(leg);
    costs.push_back({leg.hours * std::sqrt(rivalry_of(leg)), 0, 0, leg.hours * cap_of(leg)});
  }
  return budget > 0 ? schedule_at(legs, level_for(costs, budget)) : Schedule();
}

Schedule least_cost(std::span<const Leg> legs, double hours) {
  std::vector<Ramp> delays;
  double least_delay = 0;
  for (const Leg& leg : legs) {
    if (leg.hours <= 0) continue;
    hours -= leg.hours;
    delays.push_back({leg.hours * std::sqrt(rivalry_of(leg)), 0, leg.hours * (1 / leg.usable - 1), infinity});
    least_delay += delays.back().least;
  }
  return hours > least_delay ? schedule_at(legs, 1 / level_for(delays, hours)) : Schedule();
}

std::vector<double> spread_rate(std::span<const Lot> lots, double rate) {
  std::vector<Ramp> ramps;
  for (const Lot& lot : lots)
    ramps.push_back({std::sqrt(lot.value * rivalry_of(lot)), -rivalry_of(lot), 0, cap_of(lot)});
  const double level = level_for(ramps, rate);
  std::vector<double> bids(lots.size());
  std::ranges::transform(ramps, bids.begin(),
                         [&](const Ramp& ramp) { return ramp.slope > 0 ? ramp.at(level) : 0; });
  return bids;
}

std::vector<double> divide_fixed_bid(std::span<const Pitch> pitches, double rate) {
  std::vector<double> bids;
  std::vector<Lot> lots;
  double usable_value = 0;
  for (const Pitch& pitch : pitches) {
    auto tasks = static_cast<double>(std::min<std::uint64_t>(pitch.tasks, pitch.slots));
    if (tasks * pitch.floor > rate) tasks = std::ceil(rate / pitch.floor - 1e-9);
    rate -= bids.emplace_back(std::min(rate, tasks * pitch.floor));
    lots.push_back({pitch.speed * pitch.slots, pitch.rivalry, tasks > 0 ? tasks / pitch.slots : 0});
    usable_value += pitch.speed * tasks;
  }
  if (usable_value <= 0) return bids;
  const std::vector<double> spread = spread_rate(lots, rate);
  const double spare = std::max(0.0, rate - std::accumulate(spread.begin(), spread.end(), 0.0));
  for (std::size_t index = 0; index < bids.size(); ++index)
    bids[index] += spread[index] + spare * lots[index].value * lots[index].usable / usable_value;
  return bids;
}

std::vector<double> cheapest_shares(std::span<const Lot> lots, double value) {
  std::vector<Ramp> ramps;
  for (const Lot& lot : lots)
    ramps.push_back({std::sqrt(lot.value * rivalry_of(lot)), lot.value, 0, lot.value * lot.usable});
  const double level = level_for(ramps, value);
  std::vector<double> shares(lots.size());
  std::ranges::transform(ramps, shares.begin(),
                         [&](const Ramp& ramp) { return ramp.slope > 0 ? ramp.at(level) / ramp.offset : 0; });
  return shares;
}

}  // namespace souk
