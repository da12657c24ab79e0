// Works out what one bidder pays as time passes: the price of the cores it uses, and never more than its bid.
#pragma once

#include <algorithm>

#include "market/rate.hpp"

namespace souk {

class Meter {
 public:
  /// The credits due for that many seconds. `cost` is in credits an hour.
  double pay(Rate bid, double cost, double seconds) {
    unspent_ += bid.credits() * seconds / 3600;
    const double due = std::min(unspent_, cost * seconds / 3600);
    unspent_ = std::min(unspent_ - due, bid.credits() * seconds_saved / 3600);
    return due;
  }

 private:
  /// Shares hold over time, so a bidder's turn costs more than its bid, which it saved while it waited.
  static constexpr double seconds_saved = 30;

  double unspent_ = 0;
};

}  // namespace souk
