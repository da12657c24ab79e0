#include "market/auction.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Bid bid_of(double credits, double demand) { return {Rate::of_credits(credits), demand}; }

auto are_about(const std::vector<double>& cores) { return Pointwise(DoubleNear(1e-6), cores); }

double sum_of(const std::vector<double>& cores) { return std::accumulate(cores.begin(), cores.end(), 0.0); }

std::vector<Bid> random_bids(sim::Random& random) {
  std::vector<Bid> bids(1 + random.below(8));
  for (Bid& bid : bids) {
    bid = bid_of(random.chance(0.2) ? 0 : std::pow(10, 6 * random.fraction() - 3),
                 static_cast<double>(random.below(9)));
  }
  return bids;
}

std::vector<double> bought_at(double price, const std::vector<Bid>& bids) {
  std::vector<double> cores(bids.size());
  std::ranges::transform(bids, cores.begin(),
                         [&](const Bid& bid) { return std::min(bid.demand, bid.rate.credits() / price); });
  return cores;
}

/// The definition, by bisection: the highest price that fills the node, or 0 if none does.
double highest_filling_price(double cores, const std::vector<Bid>& bids) {
  double fills = 0;
  double too_high = 1e6;
  for (int step = 0; step < 100; ++step) {
    const double price = (fills + too_high) / 2;
    (sum_of(bought_at(price, bids)) >= cores ? fills : too_high) = price;
  }
  return fills;
}

TEST(Auction, DividesCoresInProportionToBids) {
  const Clearing clearing = clear_auction(4, std::vector{bid_of(1, 4), bid_of(2, 4), bid_of(5, 4)});
  EXPECT_THAT(clearing.cores, are_about({0.5, 1, 2.5}));
  EXPECT_DOUBLE_EQ(clearing.price, 2);
}

TEST(Auction, AgreesWithBisectionOnItsDefinition) {
  sim::Random random(1);
  for (int turn = 0; turn < 2000; ++turn) {
    const auto cores = static_cast<double>(1 + random.below(16));
    const std::vector<Bid> bids = random_bids(random);
    const double price = highest_filling_price(cores, bids);
    const Clearing clearing = clear_auction(cores, bids);
    ASSERT_NEAR(clearing.price, price, price * 1e-6) << "turn " << turn;
    if (price == 0) continue;
    ASSERT_THAT(clearing.cores, are_about(bought_at(price, bids))) << "turn " << turn;
  }
}

TEST(Auction, SellsEveryCoreThatIsWantedAndNoMore) {
  sim::Random random(2);
  for (int turn = 0; turn < 2000; ++turn) {
    const auto cores = static_cast<double>(random.below(17));
    const std::vector<Bid> bids = random_bids(random);
    const Clearing clearing = clear_auction(cores, bids);
    double wanted = 0;
    for (std::size_t index = 0; index < bids.size(); ++index) {
      wanted += bids[index].demand;
      ASSERT_GE(clearing.cores[index], 0) << "turn " << turn;
      ASSERT_LE(clearing.cores[index], bids[index].demand) << "turn " << turn;
    }
    ASSERT_NEAR(sum_of(clearing.cores), std::min(cores, wanted), 1e-6) << "turn " << turn;
  }
}

TEST(Auction, ZeroBidsShareWhatIsLeftEquallyAndForNothing) {
  const Clearing clearing =
      clear_auction(8, std::vector{bid_of(0, 8), bid_of(3, 2), bid_of(0, 1), bid_of(0, 4)});
  EXPECT_THAT(clearing.cores, are_about({2.5, 2, 1, 2.5}));
  EXPECT_EQ(clearing.price, 0);
}

TEST(Auction, TheSmallestBidBeatsZero) {
  EXPECT_THAT(clear_auction(2, std::vector{bid_of(0, 2), Bid{Rate{1}, 2}}).cores, are_about({0, 2}));
}

TEST(Auction, AHugeBidDoesNotBlurTheSharesOfTinyOnes) {
  const Clearing clearing = clear_auction(5, std::vector{Bid{Rate{1}, 5}, bid_of(1e9, 1), Bid{Rate{3}, 5}});
  EXPECT_THAT(clearing.cores, are_about({1, 1, 3}));
  EXPECT_NEAR(clearing.price, 1e-6, 1e-12);
}

}  // namespace
}  // namespace souk::test
