#include "market/strategy.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <utility>

#include "market/floor.hpp"

namespace souk::test {
namespace {

const Prediction one_minute{Basis::history, 50s, 60s, 66s};
const Bid hog{Rate::of_credits(2), 2};

/// Two cores, both wanted by an account that makes the default bid.
NodeView busy_node() { return {.cores = 2, .default_bid = hog.rate, .rivals = {2, 2}}; }

JobView job_with(const Aim& aim, const Prediction& task = one_minute) {
  return {.aim = aim, .funds = Credits::of(48), .task = task, .queued = 10};
}

Strategy plan_on_busy_node(const JobView& job) { return plan_bids(job, std::vector{busy_node()}); }

struct Ending {
  Duration time{};
  double cost = 0;
};

/// Runs one-minute tasks beside the hog, planning once a second.
Ending run_beside_hog(JobView job) {
  const Prediction prior = job.task;
  RunTally tally;
  NodeView node = busy_node();
  Ending ending;
  for (; job.queued + node.started > 0; ending.time += 1s) {
    if (node.started == 0) job.queued -= node.started = std::min<std::uint64_t>(job.queued, 2);
    const std::vector<Mandate> mandates = plan_bids(job, {&node, 1}).mandates;
    const auto demand = static_cast<double>(node.started);
    const Rate bid = mandates.empty() ? node.default_bid : mandates[0].bid(node.rivals, demand, 2, 0);
    const Clearing clearing = clear_auction(2, std::vector{Bid{bid, demand}, hog});
    const double charge = clearing.price * clearing.cores[0] / 3600;
    ending.cost += charge;
    job.funds -= Credits::of(charge);
    if (job.aim.budget) *job.aim.budget -= Credits::of(charge);
    if (job.aim.time_left) *job.aim.time_left -= 1s;
    node.progress += from_seconds(clearing.cores[0] / demand);
    if (node.progress < 60s) continue;
    tally.add(60s, std::exchange(node.started, 0));
    node.progress = {};
    job.task = tally.refine(prior);
  }
  return ending;
}

TEST(Strategy, AnOrdinaryJobSharesTheDefaultBidAndItsOutlookComesTrue) {
  const Strategy strategy = plan_on_busy_node(job_with({}));
  const Ending ending = run_beside_hog(job_with({}));
  EXPECT_TRUE(strategy.mandates.empty());
  EXPECT_EQ(strategy.outlook.time, ending.time);
  EXPECT_NEAR(strategy.outlook.cost.whole(), ending.cost, 1e-4);
  EXPECT_EQ(plan_on_busy_node(job_with({}, {})).outlook.verdict, Verdict::unknown);
}

TEST(Strategy, MeetsADeadlineThatTheDefaultBidMissesWhetherOrNotTheRunTimeIsKnown) {
  ASSERT_GT(run_beside_hog(job_with({})).time, 400s);
  EXPECT_LE(run_beside_hog(job_with({.time_left = 400s})).time, 400s);
  EXPECT_LE(run_beside_hog(job_with({.time_left = 400s}, {})).time, 400s);
  EXPECT_LE(run_beside_hog(job_with({.time_left = 400s}, {Basis::history, 1s, 2s, 3s})).time, 400s);
}

TEST(Strategy, ALaterDeadlineCostsLess) {
  EXPECT_LT(run_beside_hog(job_with({.time_left = 550s})).cost,
            run_beside_hog(job_with({.time_left = 400s})).cost);
}

TEST(Strategy, AHopelessDeadlineFallsBackToTheDefaultBid) {
  for (const Duration left : {Duration(100s), Duration(-1s)}) {
    const Strategy strategy = plan_on_busy_node(job_with({.time_left = left}));
    EXPECT_EQ(strategy.outlook.verdict, Verdict::hopeless);
    EXPECT_TRUE(strategy.mandates.empty());
  }
}

TEST(Strategy, ABudgetBuysSpeedAndLasts) {
  for (const Prediction& task : {one_minute, Prediction()}) {
    const Ending ending = run_beside_hog(job_with({.budget = Credits::of(1)}, task));
    EXPECT_LT(ending.time, 450s);
    EXPECT_LE(ending.cost, 1);
  }
  EXPECT_EQ(plan_on_busy_node(job_with({.budget = Credits::of(0.1)})).outlook.verdict, Verdict::hopeless);
}

TEST(Strategy, FreeNodesComeFirstAndThenEachAimHasItsOwnOrder) {
  NodeView fast_and_dear = busy_node();
  fast_and_dear.speed = 2;
  fast_and_dear.rivals.rate = 20;
  const auto prefers_fast = [&](const Aim& aim) {
    EXPECT_LT(rank_node(aim, one_minute, NodeView(), 0), rank_node(aim, one_minute, fast_and_dear, 0));
    return rank_node(aim, one_minute, fast_and_dear, 0) < rank_node(aim, one_minute, busy_node(), 0);
  };
  EXPECT_FALSE(prefers_fast({}));
  EXPECT_FALSE(prefers_fast({.time_left = 1h}));
  EXPECT_TRUE(prefers_fast({.time_left = 40s}));
  EXPECT_TRUE(prefers_fast({.budget = Credits::of(10)}));
}

TEST(Mandate, BidsJustEnoughForItsCoresWithinItsLimits) {
  const Mandate mandate{1.5, Rate::of_credits(2), Rate::of_credits(10)};
  const std::vector bids{Bid{mandate.bid({2, 2}, 2, 2, 0), 2}, hog};
  const Clearing clearing = clear_auction(2, bids);
  EXPECT_NEAR(clearing.cores[0], 1.5, 1e-6);
  EXPECT_NEAR(rivals_of(bids, clearing)[0].rate, 2, 1e-6);
  EXPECT_EQ(mandate.bid({50, 2}, 2, 2, 0), mandate.most);
  EXPECT_EQ(mandate.bid({}, 2, 2, 0), mandate.least);
  EXPECT_EQ(mandate.bid({}, 2, 2, 4), Rate::of_credits(6));
}

/// One account wants up to eight cores, and takes one elsewhere for each credit of the floor.
double earnings_with(std::optional<double> fixed_floor) {
  AutoFloor automatic;
  double earned = 0;
  for (Instant now; now < Instant(600s); now += 1s) {
    const double demand = std::max(0.0, std::ceil(8 - fixed_floor.value_or(automatic.floor())));
    const std::vector bids{Bid{Rate::of_credits(8 * demand), demand}};
    automatic.observe(8, bids, now);
    const double floor = fixed_floor.value_or(automatic.floor());
    earned += floor * clear_auction(8, bids, floor).cores[0];
  }
  return earned;
}

TEST(AutoFloor, EarnsMoreThanNoFloorOrTooHighAOneAndNearlyAsMuchAsTheBest) {
  EXPECT_GT(earnings_with({}), earnings_with(0));
  EXPECT_GT(earnings_with({}), earnings_with(7));
  EXPECT_GT(earnings_with({}), 0.9 * earnings_with(4));
}

TEST(AutoFloor, NeverIdlesAWantedCoreAndFallsToNothingOnAnIdleNode) {
  AutoFloor automatic;
  Instant now;
  for (; now < Instant(100s); now += 1s) automatic.observe(2, std::vector{hog}, now);
  EXPECT_DOUBLE_EQ(automatic.floor(), 1);
  EXPECT_TRUE(automatic.observe(2, std::vector{Bid{Rate::of_credits(1), 2}}, now));
  EXPECT_DOUBLE_EQ(automatic.floor(), 0.5);
  for (; now < Instant(200s); now += 1s) automatic.observe(2, {}, now);
  EXPECT_EQ(automatic.floor(), 0);
  EXPECT_EQ(automatic.review_at(), never);
}

}  // namespace
}  // namespace souk::test
