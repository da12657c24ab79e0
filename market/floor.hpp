// A resource agent's utility: sets the floor price that earns its owner the most.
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
  void review();

  double floor_ = 0;
  /// The highest floor at which the present bids still buy every core that they can use.
  double bearable_ = 0;
  /// Credits an hour that the present bids earn, and their sum over time since the last review.
  double cores_sold_ = 0;
  double earned_ = 0;
  double earned_before_ = 0;
  bool rising_ = true;
  Instant observed_at_;
  Instant review_at_ = never;
};

}  // namespace souk
