#include "market/auction.hpp"

#include <algorithm>
#include <numeric>

namespace souk {
namespace {

constexpr double rounding = 1e-9;

struct Entrant {
  double rate;
  double demand;
  double* cores;
};

/// Divides `cores` in proportion to the rates, giving nobody more than it can use. Returns the price.
double divide(double cores, std::vector<Entrant>& entrants) {
  std::ranges::stable_sort(entrants, std::greater(),
                           [](const Entrant& one) { return one.rate / one.demand; });
  // Summed from the small end: subtracting a huge rate from the total would leave only rounding error.
  std::vector<double> rates_from(entrants.size() + 1);
  for (std::size_t index = entrants.size(); index-- > 0;) {
    rates_from[index] = rates_from[index + 1] + entrants[index].rate;
  }
  double price = 0;
  for (std::size_t index = 0; index < entrants.size() && cores > rounding; ++index) {
    const Entrant& entrant = entrants[index];
    const double share = cores * entrant.rate / rates_from[index];
    price = share > entrant.demand + rounding ? 0 : rates_from[index] / cores;
    *entrant.cores = std::min(share, entrant.demand);
    cores -= *entrant.cores;
  }
  return price;
}

}  // namespace

Clearing clear_auction(double cores, std::span<const Bid> bids, double floor) {
  Clearing clearing{.cores = std::vector<double>(bids.size())};
  std::vector<Entrant> paying;
  std::vector<Entrant> unpaying;
  for (std::size_t index = 0; index < bids.size(); ++index) {
    const Bid& bid = bids[index];
    if (bid.demand <= 0) continue;
    const bool pays = bid.rate > Rate{};
    (pays ? paying : unpaying).push_back({pays ? bid.rate.credits() : 1, bid.demand, &clearing.cores[index]});
  }
  clearing.price = divide(cores, paying);
  if (floor > clearing.price) {
    clearing.price = floor;
    for (const Entrant& entrant : paying) *entrant.cores = std::min(entrant.demand, entrant.rate / floor);
  }
  if (floor > 0) return clearing;
  divide(cores - std::accumulate(clearing.cores.begin(), clearing.cores.end(), 0.0), unpaying);
  return clearing;
}

}  // namespace souk
