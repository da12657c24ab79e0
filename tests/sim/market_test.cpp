#include <gtest/gtest.h>

#include "tools/sim/market/auction_policy.hpp"
#include "tools/sim/market/experiment.hpp"
#include "tools/sim/market/replay.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::sim {
namespace {

/// Bursts of jobs from ten users, each of whom has a usual run time.
Trace made_up_trace() {
  Random random(1);
  Trace trace{.users = 10, .processors = 32};
  for (int number = 0; number < 600; ++number) {
    const auto user = static_cast<std::uint32_t>(random.below(trace.users));
    const int burst = number / 60;
    trace.jobs.push_back({.number = number,
                          .submitted = 200.0 * burst + number,
                          .run_time = (20 << user) * (1 + random.fraction() / 2),
                          .processors = static_cast<std::uint32_t>(1 + random.below(16)),
                          .user = user});
  }
  return trace;
}

TEST(MarketExperiment, APredictionSeesOnlyJobsThatHaveEnded) {
  const Trace trace{
      .jobs = {{.submitted = 0, .wait = 5, .run_time = 70}, {.submitted = 74}, {.submitted = 76}},
      .users = 1};
  const std::vector<Prediction> predictions = predict_trace(trace);
  EXPECT_EQ(predictions[1].basis, Basis::guess);
  EXPECT_EQ(predictions[2].best, 70s);
}

TEST(MarketExperiment, TheScenarioHasTheStatedLoadDeadlinesAndClasses) {
  const Scenario scenario = make_scenario(made_up_trace(), 1);
  double work = 0;
  for (std::size_t index = 0; index < scenario.jobs.size(); ++index) {
    const Submission& job = scenario.jobs[index];
    work += job.tasks * scenario.run_times[index];
    ASSERT_NEAR((job.deadline - job.arrival) / scenario.run_times[index], 6, 4);
  }
  EXPECT_NEAR(work / scenario.capacity() / scenario.jobs.back().arrival, 0.9, 1e-9);
  EXPECT_EQ(std::ranges::count(scenario.classes, AccountClass::high), 2);
  EXPECT_EQ(std::ranges::count(scenario.classes, AccountClass::low), 2);
}

TEST(MarketExperiment, EachBaselineGivesTheScheduleWorkedOutByHand) {
  // On one core, a job of 100 s, and 10 s later one of 10 s that is due in 15.
  const Scenario scenario{1, {1}, {AccountClass::normal}, {{0, 500}, {10, 25}}, {100, 10}};
  const auto slowdown = [&](PolicyKind kind) { return 2 * run_scenario(scenario, kind).slowdown_mean; };
  EXPECT_NEAR(slowdown(PolicyKind::fcfs), 1 + 10, 1e-6);
  EXPECT_NEAR(slowdown(PolicyKind::edf_no_pause), 1 + 10, 1e-6);
  EXPECT_NEAR(slowdown(PolicyKind::edf), 1.1 + 1, 1e-6);
  EXPECT_NEAR(slowdown(PolicyKind::round_robin), 1.1 + 2, 1e-6);
  EXPECT_EQ(run_scenario(scenario, PolicyKind::round_robin).missed_share, 0.5);
}

TEST(MarketExperiment, TheMarketMissesFarFewerDeadlinesThanPoliciesThatIgnoreThem) {
  const Scenario scenario = make_scenario(made_up_trace(), 1);
  const double missed = run_scenario(scenario, PolicyKind::market).missed_share;
  EXPECT_LT(missed, run_scenario(scenario, PolicyKind::round_robin).missed_share / 2);
  EXPECT_LT(missed, run_scenario(scenario, PolicyKind::fcfs).missed_share / 2);
}

TEST(MarketExperiment, TheRestingPriceIsWhereAgentsAnsweringOneAnotherEndUp) {
  const Rate two = Rate::of_credits(2);
  const std::vector<Mandate> mandates{
      {2, two, Rate::of_credits(99)}, {3, two, Rate::of_credits(9)}, {0, two, two}};
  std::vector<Bid> bids(3, {two, 4});
  for (std::size_t turn = 0; turn < 90; ++turn) {
    const std::size_t index = turn % 3;
    bids[index].rate = mandates[index].bid(rivals_of(bids, clear_auction(4, bids))[index], 4, 4, 0);
  }
  EXPECT_NEAR(resting_price(4, mandates, bids, 1), clear_auction(4, bids).price, 0.01);
}

}  // namespace
}  // namespace souk::sim
