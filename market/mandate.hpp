// How a task agent bids on its node: home says what to win and what it may cost, and rivals set the price.
#pragma once

#include <span>
#include <vector>

#include "market/auction.hpp"

namespace souk {

/// The other bidders on a node, as one.
struct Rivals {
  /// What they spend at the present price, in credits an hour. A bid above that does not set the price.
  double rate = 0;
  /// The cores that they could use.
  double demand = 0;
  SOUK_FIELDS(rate, demand)
  bool operator==(const Rivals&) const = default;
};

/// The rivals of each bid, in the same order. For an offer, clear with the newcomer's default bid added.
std::vector<Rivals> rivals_of(std::span<const Bid> bids, const Clearing& clearing);

/// No bid aims at more of a node that others want, since the last of it would cost without limit.
inline constexpr double most_contested_share = 0.95;

/// What a core-hour costs once a bidder has won that many cores.
double price_of_winning(double wanted, double node_cores, const Rivals& rivals, double floor);

struct Mandate {
  /// The cores to win, for all the job's tasks on the node.
  double cores = 0;
  Rate least;
  Rate most;
  SOUK_FIELDS(cores, least, most)
  bool operator==(const Mandate&) const = default;

  /// The cheapest bid within the limits that wins those cores, or the `demand` that the job has there now.
  Rate bid(const Rivals& rivals, double demand, double node_cores, double floor) const;
  /// Where `bid` comes to rest if the price does, for a job that has rivals.
  double bid_at(double price, double demand, double node_cores) const;
};

}  // namespace souk
