#include "market/prediction.hpp"

#include <gtest/gtest.h>

namespace souk::test {
namespace {

TEST(Prediction, WithoutRunsOfTheProgramItIsTheTimeLimitOrAGuess) {
  RunHistory history;
  history.record({.program = 1}, 5s);
  EXPECT_EQ(history.predict({.program = 2}).basis, Basis::guess);
  EXPECT_EQ(history.predict({.program = 2, .time_limit = 1h}).high, 1h);
}

TEST(Prediction, FollowsRunsOfTheSameShapeAndIgnoresAnOutlier) {
  RunHistory history;
  for (int turn = 0; turn < 10; ++turn) {
    history.record({.shape = 1}, turn == 8 ? 9000s : 100s);
    history.record({.shape = 2}, 7s);
  }
  EXPECT_EQ(history.predict({.shape = 1}).best, 100s);
  EXPECT_EQ(history.predict({.shape = 2}).best, 7s);
  EXPECT_LE(history.predict({.shape = 1, .time_limit = 30s}).high, 30s);
}

TEST(Prediction, ForgetsTheOldestRuns) {
  RunHistory history;
  history.record({.program = 1}, 5s);
  EXPECT_EQ(history.predict({.program = 1}).best, 5s);
  for (std::size_t turn = 0; turn < RunHistory::capacity; ++turn) history.record({.program = 2}, 1s);
  EXPECT_EQ(history.predict({.program = 1}).basis, Basis::guess);
}

TEST(Prediction, AJobsOwnTasksReplaceItsHistoryAndNarrowAsTheyAgree) {
  const Prediction prior{Basis::history, 1s, 2s, 3s};
  RunTally tally;
  EXPECT_EQ(tally.refine(prior), prior);
  tally.add(60s);
  const Prediction first = tally.refine(prior);
  tally.add(60s, 20);
  EXPECT_EQ(first.best, 60s);
  EXPECT_LT(tally.refine(prior).high, first.high);
  EXPECT_GT(tally.refine(prior).low, first.low);
}

TEST(Prediction, StaysAheadOfATaskThatOverruns) {
  const Prediction prediction{Basis::history, 5s, 10s, 20s};
  EXPECT_EQ(prediction.after(7s).best, 10s);
  for (const Duration progress : {10s, 19s, 20s, 999s}) EXPECT_GT(prediction.after(progress).best, progress);
  EXPECT_EQ(prediction.after(21s).basis, Basis::guess);
}

}  // namespace
}  // namespace souk::test
