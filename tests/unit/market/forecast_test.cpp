#include "market/forecast.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "platform/codec/pack.hpp"

namespace souk {
namespace {

const WallTime midnight{20'000 * 24h};

/// Samples every minute, and returns the time of the next.
template <class Load>
WallTime watch(HostRecord& record, WallTime from, Duration length, const Load& load) {
  for (WallTime now = from; now < from + length; now += 1min) record.add(now, {8, 1000, load(now), 600});
  return from + length;
}

double busy_by_day(WallTime time) {
  return (time - midnight) % 24h >= 8h && (time - midnight) % 24h < 16h ? 6 : 1;
}

TEST(Forecast, BeatsTheLastValueOnNoiseAndItsBoundsHoldNineInTen) {
  std::mt19937 random(1);
  Series series;
  double last = 0;
  double error = 0;
  double last_value_error = 0;
  int covered = 0;
  for (int step = -100; step < 1000; ++step) {
    const double value = 20 + random() % 1000 / 100.0;
    if (step >= 0) {
      const Forecast forecast = series.ahead(1);
      error += std::abs(value - forecast.best);
      last_value_error += std::abs(value - last);
      covered += forecast.low <= value && value <= forecast.high;
    }
    series.add(last = value);
  }
  EXPECT_LT(error, 0.84 * last_value_error);
  EXPECT_NEAR(covered, 900, 30);
}

TEST(Forecast, ItsBoundsAreOpenUntilItHasErrorsToGoBy) {
  Series series;
  for (int step = 0; step < 10; ++step) series.add(3);
  EXPECT_EQ(series.ahead(1, 8).best, 3);
  EXPECT_EQ(series.ahead(1, 8).low, 0);
  EXPECT_EQ(series.ahead(1, 8).high, 8);
  for (int step = 0; step < 10; ++step) series.add(3);
  EXPECT_EQ(series.ahead(1, 8).high, 3);
}

TEST(Forecast, KeepsTheWorkingDayThroughARestartAndAnOutageInBoundedSpace) {
  HostRecord before;
  const WallTime stopped = watch(before, midnight, 4 * 24h, busy_by_day);
  const Bytes saved = pack(before);
  EXPECT_LT(saved.size(), 36'000);
  auto record = unpack<HostRecord>(saved);
  watch(record, stopped + 5h, 1h, busy_by_day);
  // It is six in the morning.
  EXPECT_NEAR(record.ahead(3h).load.best, 6, 0.5);
  EXPECT_NEAR(record.ahead(12h).load.best, 1, 0.5);
  EXPECT_NEAR(record.outlook().tomorrow.load.best, 1, 0.5);
  EXPECT_EQ(record.outlook().tomorrow.free_memory.best, 600);
}

TEST(Forecast, RestartsAndSuspendsLowerTheChanceOfBeingUp) {
  const auto idle = [](WallTime /*any*/) { return 0.0; };
  const auto chance = [](const HostRecord& record) { return record.reliability().chance_up(1h, 24h); };
  HostRecord steady;
  const WallTime now = watch(steady, midnight, 2h, idle);
  EXPECT_GT(chance(steady), chance({}));
  auto restarted = unpack<HostRecord>(pack(steady));
  watch(restarted, now, 1min, idle);
  EXPECT_LT(chance(restarted), chance({}));
  HostRecord suspended = steady;
  watch(suspended, now + 10h, 1min, idle);
  EXPECT_LT(chance(suspended), chance(restarted));
}

TEST(Forecast, TheChanceOfBeingUpFallsToTheShareOfTimeUp) {
  const Reliability reliability{19h, 1h};
  EXPECT_DOUBLE_EQ(reliability.chance_up(0s, 0s), 1);
  EXPECT_NEAR(reliability.chance_up(100h, 0s), 0.95, 1e-9);
  EXPECT_NEAR(reliability.chance_up(0s, 19h), std::exp(-1), 1e-9);
}

TEST(Forecast, OutsideLoadSlowsTasksOnlyWhenTheHostIsFull) {
  const HostOutlook outlook{.cores = 8, .soon = {.load = {4}}};
  EXPECT_EQ(outlook.pace(4), 1);
  EXPECT_DOUBLE_EQ(outlook.pace(8), 8.0 / 12);
  EXPECT_EQ(HostOutlook().pace(8), 1);
}

}  // namespace
}  // namespace souk
