#include <gtest/gtest.h>

#include "tools/sim/faults/trial.hpp"

namespace souk::sim {
namespace {

TEST(Faults, HundredsOfSeedsKeepThePromisesAndUseEveryWayToRecover) {
  const Verdict verdict = run_trials(1, 600);
  if (verdict.breach) FAIL() << "seed " << verdict.breach->seed << ": " << verdict.breach->what;
  for (const char* path : {"batch lost in a crash",
                           "backup booked",
                           "booking changed",
                           "booking taken over",
                           "charge accepted",
                           "checkpoint stored",
                           "checks for idle cores while tasks wait",
                           "contested task won by its first agent",
                           "durable agent moved",
                           "failed task retried",
                           "handoff abandoned",
                           "interrupted booking withdrawn",
                           "job refused on a full disk",
                           "lapsed agent came back",
                           "lease lapsed",
                           "lost agent replaced",
                           "mail forwarded",
                           "paused task kept after a lapse",
                           "report put off on a full disk",
                           "reports resent",
                           "roll call bounced",
                           "spending limit reached",
                           "statement came again",
                           "superseded attempt killed",
                           "task agent moved on",
                           "task paused without a lease",
                           "task resumed from a checkpoint",
                           "tasks handed back",
                           "waiting demand pulled"}) {
    EXPECT_TRUE(verdict.tallies.contains(path)) << "no trial came to: " << path;
  }
}

TEST(Faults, ASeedReplaysIdenticallyAndAnotherDiffers) {
  const auto story_of = [](std::uint64_t seed) {
    std::string story;
    const Verdict verdict = run_trial(seed, [&](const std::string& line) { story += line + '\n'; });
    return std::pair(story, verdict.digest);
  };
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    EXPECT_EQ(story_of(seed), story_of(seed));
    EXPECT_EQ(story_of(seed).second, run_trial(seed).digest);
    EXPECT_NE(story_of(seed).second, story_of(seed + 1).second);
  }
}

}  // namespace
}  // namespace souk::sim
