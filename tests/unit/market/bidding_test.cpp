#include "market/bidding.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

double sum_of(const std::vector<double>& parts) { return std::accumulate(parts.begin(), parts.end(), 0.0); }

/// The least sum of `loss` over all divisions of `total`, by moving ever smaller amounts between the parts.
double least_loss(std::vector<double> parts, const std::function<double(std::size_t, double)>& loss) {
  for (double amount = sum_of(parts); amount > 1e-9;) {
    bool gained = false;
    for (std::size_t from = 0; from < parts.size(); ++from) {
      for (std::size_t to = 0; to < parts.size(); ++to) {
        const double before = loss(from, parts[from]) + loss(to, parts[to]);
        if (from == to || parts[from] < amount) continue;
        if (loss(from, parts[from] - amount) + loss(to, parts[to] + amount) >= before - 1e-12) continue;
        parts[from] -= amount;
        parts[to] += amount;
        gained = true;
      }
    }
    if (!gained) amount /= 2;
  }
  for (std::size_t index = 0; index < parts.size(); ++index) parts[index] = loss(index, parts[index]);
  return sum_of(parts);
}

/// Legs or lots. Half can use only a part of their node.
template <class Place>
std::vector<Place> random_places(sim::Random& random) {
  std::vector<Place> places(1 + random.below(4));
  for (Place& place : places) {
    place = {0.5 + 4 * random.fraction(), std::pow(10, 2 * random.fraction() - 1),
             random.chance(0.5) ? 1 : 0.2 + 0.7 * random.fraction()};
  }
  return places;
}

double share_won(const auto& place, double bid) {
  return std::min(place.usable, bid / (bid + place.rivalry));
}

std::vector<double> evenly(double total, std::size_t parts) {
  return std::vector<double>(parts, total / static_cast<double>(parts));
}

TEST(Bidding, LeastTimeMatchesNumericalOptimisation) {
  sim::Random random(1);
  for (int turn = 0; turn < 100; ++turn) {
    const auto legs = random_places<Leg>(random);
    const double extra = 1 + 50 * random.fraction();
    double fixed = 0;
    for (const Leg& leg : legs) fixed += leg.hours * leg.rivalry;
    const double hours = least_loss(evenly(extra, legs.size()), [&](std::size_t index, double money) {
      return legs[index].hours / share_won(legs[index], money / legs[index].hours);
    });
    const Schedule schedule = least_time(legs, fixed + extra);
    ASSERT_NEAR(schedule.hours, hours, hours * 1e-4) << "turn " << turn;
    ASSERT_LE(schedule.cost, fixed + extra + 1e-9) << "turn " << turn;
    ASSERT_FALSE(least_time(legs, 0.99 * fixed).feasible) << "turn " << turn;
  }
}

TEST(Bidding, LeastCostMatchesNumericalOptimisation) {
  sim::Random random(2);
  for (int turn = 0; turn < 100; ++turn) {
    const auto legs = random_places<Leg>(random);
    const double slack = 0.5 + 10 * random.fraction();
    double fastest = 0;
    for (const Leg& leg : legs) fastest += leg.hours / leg.usable;
    const double cost = least_loss(evenly(slack, legs.size()), [&](std::size_t index, double delay) {
      const Leg& leg = legs[index];
      const double hours = leg.hours / leg.usable + delay;
      return hours * bid_to_win(leg.hours / hours, 1, leg.rivalry);
    });
    const Schedule schedule = least_cost(legs, fastest + slack);
    ASSERT_NEAR(schedule.cost, cost, cost * 1e-4) << "turn " << turn;
    ASSERT_NEAR(schedule.hours, fastest + slack, 1e-6) << "turn " << turn;
    ASSERT_FALSE(least_cost(legs, 0.99 * fastest).feasible) << "turn " << turn;
  }
}

TEST(Bidding, ASpreadMatchesNumericalOptimisationAndIsTheCheapestWayToItsValue) {
  sim::Random random(3);
  for (int turn = 0; turn < 100; ++turn) {
    const auto lots = random_places<Lot>(random);
    const double rate = 0.1 + 10 * random.fraction();
    const auto loss = [&](std::size_t index, double bid) {
      return -lots[index].value * share_won(lots[index], bid);
    };
    const std::vector<double> bids = spread_rate(lots, rate);
    double value = 0;
    std::vector<double> shares;
    for (std::size_t index = 0; index < lots.size(); ++index) {
      value -= loss(index, bids[index]);
      shares.push_back(share_won(lots[index], bids[index]));
    }
    ASSERT_LE(sum_of(bids), rate + 1e-9) << "turn " << turn;
    ASSERT_NEAR(value, -least_loss(evenly(rate, lots.size()), loss), 1e-4) << "turn " << turn;
    ASSERT_THAT(cheapest_shares(lots, value), testing::Pointwise(testing::DoubleNear(1e-6), shares));
  }
}

TEST(FixedBid, PaysFloorsFirstAndSpreadsTheRestByTheRivals) {
  using testing::DoubleNear;
  using testing::ElementsAre;
  const auto are = [](double first, double second) {
    return ElementsAre(DoubleNear(first, 0.02), DoubleNear(second, 0.02));
  };
  const auto divide = [](Pitch first, Pitch second, double rate) {
    return divide_fixed_bid(std::vector{first, second}, rate);
  };
  EXPECT_THAT(divide({4, 4, 1, 0, 1}, {4, 4, 1, 0, 4}, 7), are(3, 4));
  EXPECT_THAT(divide({4, 4, 1, 0, 1}, {4, 4, 4, 0, 1}, 7), are(2, 5));
  EXPECT_THAT(divide({4, 4, 1, 0, 0}, {4, 4, 1, 0, 5}, 7), are(0, 7));
  EXPECT_THAT(divide({4, 4, 1, 1, 0}, {4, 4, 1, 0, 5}, 7), are(4, 3));
  EXPECT_THAT(divide({4, 4, 1, 1, 0}, {4, 4, 1, 1, 0}, 3), are(3, 0));
  // Neither can use more, so the rest goes by the tasks.
  EXPECT_THAT(divide({1, 8}, {3, 8}, 8), are(2, 6));
}

}  // namespace
}  // namespace souk::test
