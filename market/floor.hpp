// A resource agent's utility: sets the floor price that earns its owner the most.
//
// It moves the floor a step at a time, and turns round when that did not pay. The floor never leaves a core
// idle that a bidder on the node wants, so it works by what buyers pay who are alone, and by who stays away.
#pragma once

#include <span>

#include "market/auction.hpp"
#include "platform/core/time.hpp"

namespace souk {

class AutoFloor {
 public:
  /// Call whenever the bids change, and at `review_at()`. Returns whether the floor has changed.
  bool observe(double cores, std::span<const Bid> bids, Instant now);
  /// In credits a core-hour.
  double floor() const { return floor_; }
  Instant review_at() const { return review_at_; }

 private:
  void review(double ceiling);

  double floor_ = 0;
  /// In credits an hour, from the present bids.
  double earning_ = 0;
  /// Its sum over the seconds of this period, and of the one before.
  double earned_ = 0;
  double earned_before_ = 0;
  bool rising_ = true;
  Instant observed_at_;
  Instant review_at_ = never;
};

}  // namespace souk
