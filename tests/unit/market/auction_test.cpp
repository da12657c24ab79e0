#include "market/auction.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <numeric>
#include <sstream>

namespace souk::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Bid bid_of(double credits, double demand) { return {Rate::of_credits(credits), demand}; }

auto are_about(const std::vector<double>& cores) { return Pointwise(DoubleNear(1e-6), cores); }

double all_cores(const std::vector<double>& cores) {
  return std::accumulate(cores.begin(), cores.end(), 0.0);
}

int any_below(int bound) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, bound)); }

std::vector<Bid> any_bids() {
  std::vector<Bid> bids(1 + any_below(8));
  for (Bid& bid : bids) {
    const double credits = any_below(5) == 0 ? 0 : std::pow(10, any_below(600) / 100.0 - 3);
    bid = bid_of(credits, any_below(9));
  }
  return bids;
}

/// With a fixed seed, which rc::check takes only from the environment.
void expect_property(void (*property)()) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = 1000;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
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
    (all_cores(bought_at(price, bids)) >= cores ? fills : too_high) = price;
  }
  return fills;
}

TEST(Auction, DividesCoresInProportionToBids) {
  const Clearing clearing = clear_auction(4, std::vector{bid_of(1, 4), bid_of(2, 4), bid_of(5, 4)});
  EXPECT_THAT(clearing.cores, are_about({0.5, 1, 2.5}));
  EXPECT_DOUBLE_EQ(clearing.price, 2);
}

TEST(Auction, AgreesWithBisectionOnItsDefinition) {
  expect_property([] {
    const double cores = 1 + any_below(16);
    const double floor = any_below(3);
    const std::vector<Bid> bids = any_bids();
    const double price = std::max(floor, highest_filling_price(cores, bids));
    const Clearing clearing = clear_auction(cores, bids, floor);
    RC_ASSERT(std::abs(clearing.price - price) <= price * 1e-6);
    if (price > 0) RC_ASSERT(testing::Value(clearing.cores, are_about(bought_at(price, bids))));
  });
}

TEST(Auction, SellsEveryCoreThatIsWantedAndNoMoreAndChargesNobodyAboveTheirBid) {
  expect_property([] {
    const double cores = any_below(17);
    const std::vector<Bid> bids = any_bids();
    const Clearing clearing = clear_auction(cores, bids);
    double wanted = 0;
    for (std::size_t index = 0; index < bids.size(); ++index) {
      wanted += bids[index].demand;
      RC_ASSERT(clearing.cores[index] >= 0 && clearing.cores[index] <= bids[index].demand);
      RC_ASSERT(clearing.cores[index] * clearing.price <= bids[index].rate.credits() + 1e-6);
    }
    RC_ASSERT(std::abs(all_cores(clearing.cores) - std::min(cores, wanted)) < 1e-6);
  });
}

TEST(Auction, AHigherBidNeverWinsLessNorLowersThePrice) {
  expect_property([] {
    const double cores = 1 + any_below(16);
    std::vector<Bid> bids = any_bids();
    const Clearing before = clear_auction(cores, bids);
    bids[0].rate.microcredits_an_hour += any_below(10'000'000);
    const Clearing after = clear_auction(cores, bids);
    RC_ASSERT(after.cores[0] >= before.cores[0] - 1e-6);
    RC_ASSERT(after.price >= before.price * (1 - 1e-6));
  });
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
