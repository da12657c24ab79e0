#include "market/mandate.hpp"

#include <algorithm>

namespace souk {

std::vector<Rivals> rivals_of(std::span<const Bid> bids, const Clearing& clearing) {
  double sold = 0;
  double demand = 0;
  for (std::size_t index = 0; index < bids.size(); ++index) {
    sold += clearing.cores[index];
    demand += bids[index].demand;
  }
  std::vector<Rivals> rivals(bids.size());
  for (std::size_t index = 0; index < bids.size(); ++index)
    rivals[index] = {clearing.price * (sold - clearing.cores[index]), demand - bids[index].demand};
  return rivals;
}

double price_of_winning(double wanted, double node_cores, const Rivals& rivals, double floor) {
  if (wanted + rivals.demand <= node_cores) return floor;
  return std::max(floor, rivals.rate / (node_cores - std::min(wanted, most_contested_share * node_cores)));
}

Rate Mandate::bid(const Rivals& rivals, double demand, double node_cores, double floor) const {
  const double wanted = std::min(cores, demand);
  const double price = price_of_winning(wanted, node_cores, rivals, floor);
  // The floor is paid on every core, while rivals are left a little.
  return Rate::of_credits(
      std::max(bid_at(price, demand, node_cores), std::min(floor * wanted, most.credits())));
}

double Mandate::bid_at(double price, double demand, double node_cores) const {
  const double wanted = std::min({cores, demand, most_contested_share * node_cores});
  return std::max(least.credits(), std::min(price * wanted, most.credits()));
}

}  // namespace souk
