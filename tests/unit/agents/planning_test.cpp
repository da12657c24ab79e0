// Where a home puts tasks: the pool, the size of ranges, and the resting of bad nodes.
#include <gtest/gtest.h>

#include "agents/planning/pool.hpp"
#include "agents/planning/range_size.hpp"

namespace souk::test {
namespace {

constexpr NodeId alder{1};
constexpr NodeId birch{2};
constexpr Instant start{1h};

TEST(RangeSize, LongAndUntriedTasksTravelSingly) {
  EXPECT_EQ(range_size(0s, 8, 1'000'000), 1);
  EXPECT_EQ(range_size(1min, 8, 1'000'000), 1);
}

TEST(RangeSize, ShortTasksTravelByHalfASecondsWorthUpToALimit) {
  EXPECT_EQ(range_size(1ms, 2, 1'000'000), 1000);
  EXPECT_EQ(range_size(1us, 64, 1'000'000), 4096);
}

TEST(RangeSize, ShrinksTowardsTheEndAndNeverPassesTheNodesShare) {
  for (std::uint64_t share = 1; share < 3000; ++share) {
    ASSERT_LE(range_size(1ms, 2, share), share);
    ASSERT_LE(range_size(1ms, 2, share), range_size(1ms, 2, share + 1));
  }
}

TEST(NodeHealth, ANodeThatHasSucceededIsForgivenAFewFailures) {
  NodeHealth health;
  health.note(alder, {.failures = 1}, start);
  health.note(birch, {.succeeded = true, .failures = 4}, start);
  EXPECT_TRUE(health.is_suspect(alder));
  EXPECT_FALSE(health.is_suspect(birch));
  health.note(birch, {.failures = 1}, start);
  EXPECT_TRUE(health.is_suspect(birch));
}

TEST(NodeHealth, RestsDoubleUpToALimitAndASuccessEndsThem) {
  NodeHealth health;
  Instant now = start;
  std::vector<Duration> rests;
  for (int turn = 0; turn < 40; ++turn) {
    health.note(alder, {.failures = 1}, now);
    rests.push_back(health.rest_end(alder) - now);
    now += rests.back();
  }
  EXPECT_GT(rests[0], 0s);
  EXPECT_EQ(rests[2], 4 * rests[0]);
  EXPECT_EQ(rests.back(), rests[20]);
  health.note(alder, {.succeeded = true}, start);
  EXPECT_FALSE(health.is_suspect(alder));
  EXPECT_LE(health.rest_end(alder), start);
}

TEST(NodeHealth, FailuresThatArriveDuringARestDoNotLengthenIt) {
  NodeHealth health;
  health.note(alder, {.failures = 1}, start);
  const Instant end = health.rest_end(alder);
  health.note(alder, {.failures = 3}, end - 1ms);
  EXPECT_EQ(health.rest_end(alder), end);
}

TEST(NodeHealth, WhenAllFailOnlyANodeThatOwnedUpIsBlamed) {
  NodeHealth health;
  health.note(alder, {.failures = 1}, start);
  health.absolve_if_all_fail(std::array{alder, birch});
  EXPECT_TRUE(health.is_suspect(alder));
  health.note(birch, {.faulted = true}, start);
  health.absolve_if_all_fail(std::array{alder, birch});
  EXPECT_FALSE(health.is_suspect(alder));
  EXPECT_TRUE(health.is_suspect(birch));
}

using TasksByNode = std::map<NodeId, std::uint64_t>;

class Placement : public testing::Test {
 protected:
  void offer(NodeId node, std::uint32_t cpus, double price = 0, double wanted_by_others = 0) {
    pool.take_offer(node, {.capacity = {cpus, 1 << 30}, .wanted_by_others = wanted_by_others, .price = price},
                    now);
  }

  TasksByNode planned() {
    TasksByNode tasks;
    for (const auto& [id, place] : pool.plan(now).places) tasks[place.node] += place.tasks;
    return tasks;
  }

  const JobId job = job_id(NodeId{9}, 1);
  const JobId other_job = job_id(NodeId{9}, 2);
  Instant now = start;
  Occupancies occupancies;
  Pool pool{{}, occupancies};
};

TEST_F(Placement, FillsEveryFreeCoreBeforeAnyTaskWaits) {
  offer(alder, 2);
  offer(birch, 6);
  pool.update(job, {.queued = 8}, now);
  EXPECT_EQ(planned(), (TasksByNode{{alder, 2}, {birch, 6}}));
  EXPECT_FALSE(pool.has_queued());
}

TEST_F(Placement, ANodeWithAPoorForecastComesLastButIsStillUsed) {
  const HostOutlook swamped{.cores = 4, .soon = {.load = {4}}};
  const HostOutlook doomed{.reliability = {1s, 1h}};
  for (const auto& [poor, good, outlook] : {std::tuple(alder, birch, swamped), {birch, alder, doomed}}) {
    pool.take_offer(poor, {.capacity = {4, 1 << 30}, .outlook = outlook}, now);
    offer(good, 4);
    pool.update(job, {.queued = 1}, now);
    EXPECT_EQ(planned(), (TasksByNode{{good, 1}}));
    pool.update(job, {.queued = 8}, now);
    EXPECT_EQ(planned(), (TasksByNode{{poor, 4}, {good, 4}}));
  }
}

TEST_F(Placement, PrefersAFreeCoreAndThenALowPrice) {
  offer(alder, 1, 5);
  offer(birch, 1, 2);
  pool.update(job, {.queued = 1}, now);
  EXPECT_EQ(planned(), (TasksByNode{{birch, 1}}));
  offer(birch, 1, 2, 1);
  pool.update(job, {.queued = 1}, now);
  EXPECT_EQ(planned(), (TasksByNode{{alder, 1}}));
}

TEST_F(Placement, OfTwoFreeNodesAtOnePriceTakesTheFaster) {
  offer(alder, 1);
  pool.take_offer(birch, {.capacity = {1, 1 << 30, 2}}, now);
  pool.update(job, {.queued = 1}, now);
  EXPECT_EQ(planned(), (TasksByNode{{birch, 1}}));
}

TEST_F(Placement, ANodeWhoseFloorIsAboveTheBidIsALastResort) {
  pool.take_offer(alder, {.capacity = {4, 1 << 30}, .affordable = 0.5}, now);
  pool.update(job, {.queued = 1}, now);
  EXPECT_EQ(planned(), (TasksByNode{{alder, 1}}));
  offer(birch, 1, 1, 1);
  pool.update(job, {.queued = 1}, now);
  EXPECT_EQ(planned(), (TasksByNode{{birch, 1}}));
}

TEST_F(Placement, HistorySizesTheFirstRangeOnlyOnANodeThatHasProvedItself) {
  offer(alder, 1);
  offer(birch, 1);
  pool.update(other_job, {.conduct = {{birch, {.succeeded = true}}}}, now);
  pool.update(job, {.queued = 10'000, .task = {Basis::history, 1ms, 1ms, 2ms}}, now);
  TasksByNode tasks = planned();
  EXPECT_LE(tasks[alder], 2);
  EXPECT_GE(tasks[birch], 250);
}

TEST_F(Placement, AThousandJobsSendOnlyAFewAgentsToABusyNodeOldestFirst) {
  offer(alder, 2, 1, 2);
  for (std::uint64_t number = 1; number <= 1000; ++number) {
    pool.update(job_id(NodeId{9}, number), {.queued = 1}, now);
  }
  const auto places = pool.plan(now).places;
  ASSERT_GE(places.size(), 2);
  EXPECT_LE(places.size(), 10);
  EXPECT_EQ(places[0].first, job);
  EXPECT_EQ(places[1].first, other_job);
}

TEST_F(Placement, ALargeJobDoesNotKeepASmallOneWaiting) {
  offer(alder, 2);
  pool.update(job, {.queued = 1'000'000, .mean_run_time = 1ms}, now);
  pool.update(other_job, {.queued = 1}, now);
  const auto places = pool.plan(now).places;
  ASSERT_GE(places.size(), 2);
  EXPECT_EQ(places[1].first, other_job);
}

TEST_F(Placement, UsesNoOfferThatIsStaleOrWithdrawn) {
  offer(alder, 1);
  now += 1min;
  offer(birch, 1);
  pool.take_offer(birch, {.problem = "is draining", .capacity = {1, 1 << 30}}, now);
  pool.update(job, {.queued = 1}, now);
  EXPECT_EQ(planned(), TasksByNode{});
  EXPECT_TRUE(pool.wants_offers());
}

TEST_F(Placement, CallsWaitingTasksBackWhenAnotherNodeFallsIdle) {
  offer(alder, 1);
  const Load load{.epoch = 7, .node = alder, .waiting = 100, .running = 1, .has_reported = true};
  pool.update(job, {.loads = {load}}, now);
  EXPECT_TRUE(pool.plan(now).recalls.empty());
  offer(birch, 3);
  const auto recalls = pool.plan(now).recalls;
  ASSERT_EQ(recalls.size(), 1);
  EXPECT_EQ(recalls[0].second.epoch, 7);
  EXPECT_EQ(recalls[0].second.tasks, 75);
}

TEST_F(Placement, AFailingNodeRestsAndThenGetsOneTask) {
  offer(alder, 4);
  offer(birch, 4);
  pool.update(job, {.queued = 100, .conduct = {{alder, {.failures = 1}}}}, now);
  EXPECT_FALSE(planned().contains(alder));
  now += pool.resting(now).at(alder);
  EXPECT_EQ(planned()[alder], 1);
}

TEST_F(Placement, ARemovedJobLeavesNothingBehind) {
  offer(alder, 2);
  const Load load{.node = alder, .waiting = 5, .running = 2, .has_reported = true};
  pool.update(job, {.queued = 3, .loads = {load}}, now);
  ASSERT_TRUE(occupancies.contains(alder));
  pool.remove(job);
  EXPECT_TRUE(occupancies.empty());
  EXPECT_FALSE(pool.wants_offers());
}

}  // namespace
}  // namespace souk::test
