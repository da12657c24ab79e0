#include "market/floor.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace souk {
namespace {

/// Long enough for buyers to hear of the last step, and to come or go.
constexpr Duration period = 3s;
constexpr double step = 1.25;
/// A rise from nothing starts at this share of what the bidders can bear.
constexpr double first_share = 0.125;
constexpr double least_floor = 1e-3;
/// Earnings that differ by less count as equal.
constexpr double noise = 0.01;

/// The highest floor at which the bids buy as many cores as with none. Infinite if nobody wants any.
double bearable_floor(double cores, std::span<const Bid> bids) {
  const double price = clear_auction(cores, bids).price;
  if (price > 0) return price;
  double lowest = std::numeric_limits<double>::infinity();
  for (const Bid& bid : bids) {
    if (bid.demand > 0) lowest = std::min(lowest, bid.rate.credits() / bid.demand);
  }
  return lowest;
}

}  // namespace

bool AutoFloor::observe(double cores, std::span<const Bid> bids, Instant now) {
  const double before = floor_;
  earned_ += earning_ * in_seconds(now - std::exchange(observed_at_, now));
  const double ceiling = bearable_floor(cores, bids);
  const auto bidders = std::ranges::count_if(bids, [](const Bid& bid) { return bid.demand > 0; });
  if (now >= review_at_) {
    review(bidders > 0 ? ceiling : 0);
    review_at_ = never;
  }
  floor_ = std::min(floor_, ceiling);
  if (review_at_ == never && (bidders > 0 || floor_ > 0)) review_at_ = now + period;
  const Clearing clearing = clear_auction(cores, bids, floor_);
  earning_ = (bidders > 1 ? clearing.price : floor_) *
             std::accumulate(clearing.cores.begin(), clearing.cores.end(), 0.0);
  return floor_ != before;
}

void AutoFloor::review(double ceiling) {
  // A rise goes on unless it lost money, and a cut only if it gained some.
  const bool lost = earned_ < earned_before_ * (1 - noise);
  const bool gained = earned_ > earned_before_ * (1 + noise);
  const bool is_idle = earned_ == 0 && ceiling == 0;
  rising_ = !is_idle && (rising_ ? !lost : !gained);
  earned_before_ = std::exchange(earned_, 0);
  if (rising_) {
    floor_ = floor_ > 0 ? floor_ * step : first_share * ceiling;
  } else {
    floor_ /= is_idle ? step * step : step;
  }
  if (floor_ < least_floor) floor_ = 0;
}

}  // namespace souk
