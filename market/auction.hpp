// The auction for one node's cores, in which allocation is proportional to cost.
#pragma once

#include <span>
#include <vector>

#include "market/rate.hpp"

namespace souk {

struct Bid {
  Rate rate;
  /// The most cores that the bidder can use.
  double demand = 0;
};

struct Clearing {
  /// In credits a core-hour: the highest that fills the node, and at least the floor.
  double price = 0;
  /// What each bid gets: min(demand, rate / price). With no floor, zero bids share what is left equally.
  std::vector<double> cores;
};

Clearing clear_auction(double cores, std::span<const Bid> bids, double floor = 0);

}  // namespace souk
