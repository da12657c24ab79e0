#include "agents/resource/enforcer.hpp"

#include <gtest/gtest.h>

#include <deque>

#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

constexpr std::uint64_t gigabyte = 1 << 30;
constexpr Duration endless = 1000h;

/// A task agent that does as it is allotted.
struct Tenant {
  std::optional<double> bid;
  Duration task_length = endless;
  std::uint32_t cpus = 1;
  std::uint64_t memory = 0;
  std::uint64_t waiting = 1'000'000;
  bool checkpoints = false;
  std::string account = "ada";
  std::uint32_t gpus = 0;

  /// The time that each started task has left. The first `running` of them run.
  std::vector<Duration> live;
  std::uint32_t running = 0;
  bool has_lease = true;
  double core_seconds = 0;
  int starts = 0;
  int pauses = 0;
  int evictions = 0;
  double paid = 0;

  Claim claim() const {
    const auto stopped = static_cast<std::uint32_t>(live.size() - running);
    return {.bid = bid ? std::optional(Rate::of_credits(*bid)) : std::nullopt,
            .cpus = cpus,
            .memory = memory,
            .waiting = has_lease ? waiting : 0,
            .running = running,
            .paused = has_lease ? stopped : 0,
            .stranded = has_lease ? 0 : stopped,
            .checkpoints = checkpoints,
            .account = account,
            .gpus = gpus};
  }

  void lose_lease() {
    has_lease = false;
    running = 0;
  }

  void obey(const Allotment& allotment) {
    pauses += allotment.running < running ? 1 : 0;
    running = allotment.running;
    for (; live.size() < running; --waiting, ++starts) live.push_back(task_length);
    if (!allotment.evict_one || live.size() == running) return;
    live.pop_back();
    ++waiting;
    ++evictions;
  }

  void work_for(Duration time) {
    core_seconds += running * cpus * in_seconds(time);
    for (std::uint32_t task = 0; task < running; ++task) live[task] -= time;
    running -= std::erase_if(live, [](Duration left) { return left <= 0s; });
  }
};

/// A node that checks at every step that no cores, memory or GPUs are oversold.
class EnforcedNode {
 public:
  explicit EnforcedNode(std::uint32_t cpus) : capacity_{cpus, 8 * gigabyte, 1, 2}, enforcer_(capacity_) {}

  Tenant& admit(Tenant tenant) {
    claims_.emplace_back();
    return tenants_.emplace_back(std::move(tenant));
  }

  void run_for(Duration time) {
    constexpr Duration tick = 10ms;
    for (const Instant end = now_ + time; now_ < end && !testing::Test::HasFailure(); now_ += tick) {
      send_claims();
      for (const auto& [agent, allotment] : enforcer_.allot(now_)) tenants_[agent.serial].obey(allotment);
      send_claims();
      check_capacity();
      for (const auto& [agent, bill] : enforcer_.till().take_bills())
        tenants_[agent.serial].paid = bill.total().whole();
      for (Tenant& tenant : tenants_) tenant.work_for(tick);
    }
  }

  Enforcer& enforcer() { return enforcer_; }
  void withhold(std::uint32_t cores) { enforcer_.withhold(cores, now_); }
  void set_floor(double price) { enforcer_.set_floor(price, true, now_); }

 private:
  void send_claims() {
    for (std::size_t index = 0; index < tenants_.size(); ++index) {
      const AgentId agent = task_agent_id(job_id(NodeId{1}, index), 0);
      const Claim claim = tenants_[index].claim();
      if (std::exchange(claims_[index], claim) == claim) continue;
      if (claim.waiting + claim.running + claim.paused + claim.stranded == 0) {
        enforcer_.release(agent, now_);
      } else {
        enforcer_.claim(agent, claim, now_);
      }
    }
  }

  void check_capacity() const {
    std::uint64_t cpus = 0;
    std::uint64_t memory = 0;
    std::uint64_t gpus = 0;
    for (const Tenant& tenant : tenants_) {
      gpus += tenant.live.size() * tenant.gpus;
      cpus += tenant.running * tenant.cpus;
      memory += tenant.live.size() * tenant.memory;
    }
    ASSERT_LE(cpus, capacity_.cpus);
    ASSERT_LE(memory, capacity_.memory);
    ASSERT_LE(gpus, capacity_.gpus);
  }

  Capacity capacity_;
  Enforcer enforcer_;
  std::deque<Tenant> tenants_;
  std::vector<Claim> claims_;
  Instant now_{1h};
};

TEST(Enforcer, TasksThatWaitForGpusKeepNoCoreIdleAndAWideOneGetsItsTurn) {
  EnforcedNode node(8);
  const Tenant& narrow = node.admit({.task_length = 1s, .gpus = 1});
  const Tenant& plain = node.admit({});
  node.run_for(500ms);
  EXPECT_EQ(std::pair(narrow.running, plain.running), std::pair(2U, 6U));
  const Tenant& wide = node.admit({.task_length = 1s, .waiting = 2, .account = "bo", .gpus = 2});
  node.run_for(10s);
  EXPECT_EQ(wide.starts, 2);
}

TEST(Enforcer, APausedTaskKeepsItsGpuUntilAnotherHasWaitedLong) {
  EnforcedNode node(2);
  Tenant& holder = node.admit({.waiting = 1, .gpus = 2});
  node.run_for(1s);
  holder.lose_lease();
  const Tenant& denied = node.admit({.bid = 5, .waiting = 1, .gpus = 1});
  node.run_for(10s);
  EXPECT_EQ(denied.starts, 0);
  node.run_for(Enforcer::eviction_delay);
  EXPECT_EQ(std::pair(holder.evictions, denied.starts), std::pair(1, 1));
}

TEST(Enforcer, TasksPauseForWithheldCoresButOneRunsUnlessAllAre) {
  for (const std::uint32_t width : {1, 4}) {
    EnforcedNode node(4);
    const Tenant& tenant = node.admit({.cpus = width});
    for (const auto& [withheld, narrow_ones] : {std::pair(0U, 4U), {1, 3}, {4, 0}, {3, 1}, {0, 4}}) {
      node.withhold(withheld);
      node.run_for(1s);
      EXPECT_EQ(tenant.running, width == 1 ? narrow_ones : std::min(narrow_ones, 1U));
    }
    EXPECT_EQ(tenant.starts, 4 / width);
  }
}

TEST(Enforcer, SharesFollowBidsWhateverTheCoresAndTaskLengths) {
  const std::vector<std::array<Duration, 3>> lengths{
      {endless, endless, endless}, {20ms, 20ms, 20ms}, {endless, 1s, 20ms}, {20ms, 1s, endless}};
  for (const std::uint32_t cpus : {1, 2, 3, 8}) {
    for (const auto& length : lengths) {
      SCOPED_TRACE(testing::Message() << cpus << " cpus, lengths " << &length - lengths.data());
      EnforcedNode node(cpus);
      const std::array tenants{&node.admit({1, length[0]}), &node.admit({2, length[1]}),
                               &node.admit({5, length[2]})};
      node.run_for(30s);
      for (const Tenant* tenant : tenants) {
        EXPECT_NEAR(tenant->core_seconds / (30 * cpus), *tenant->bid / 8, 0.01);
      }
    }
  }
}

TEST(Enforcer, WhatAHighBidderCannotUseGoesToOthers) {
  EnforcedNode node(4);
  const Tenant& rich = node.admit({.bid = 100, .waiting = 1});
  const Tenant& poor = node.admit({.bid = 1});
  node.run_for(10s);
  EXPECT_NEAR(rich.core_seconds, 10, 0.1);
  EXPECT_NEAR(poor.core_seconds, 30, 0.1);
}

TEST(Enforcer, OrdinaryJobsTakeTurnsAndNeverPauseEachOther) {
  EnforcedNode node(2);
  const Tenant& early = node.admit({.task_length = 3s});
  node.run_for(1s);
  const Tenant& late = node.admit({.task_length = 1s});
  node.run_for(60s);
  EXPECT_GE(late.starts, 25);
  EXPECT_NEAR(early.starts, late.starts, 3);
  EXPECT_EQ(early.pauses + late.pauses, 0);
}

TEST(Enforcer, MoreOrdinaryJobsBuyNoMoreShare) {
  EnforcedNode node(2);
  const Tenant& bidder = node.admit({.bid = 2, .task_length = 1s});
  for (int job = 0; job < 5; ++job) node.admit({.task_length = 1s});
  node.run_for(30s);
  EXPECT_NEAR(bidder.core_seconds, 30, 1);
}

TEST(Enforcer, AccountsShareEquallyWhateverTheirJobsAlsoWhenTheyBidNothing) {
  for (const std::optional<double> bid : {std::optional<double>(), std::optional(0.0)}) {
    EnforcedNode node(2);
    const Tenant& single = node.admit({.bid = bid, .task_length = 1s, .account = "bo"});
    for (int job = 0; job < 10; ++job) node.admit({.bid = bid, .task_length = 1s});
    node.run_for(30s);
    EXPECT_NEAR(single.core_seconds, 30, 1);
  }
}

TEST(Enforcer, OneAccountPaysTheFloorAloneAndTwoPayTheirBids) {
  for (const std::string rival : {"ada", "bo"}) {
    EnforcedNode node(1);
    node.set_floor(360);
    const Tenant& low = node.admit({.bid = 3600});
    const Tenant& high = node.admit({.bid = 7200, .account = rival});
    node.run_for(30s);
    EXPECT_NEAR(low.paid, rival == "ada" ? 1 : 30, 0.4);
    EXPECT_NEAR(high.paid, 2 * low.paid, 0.02 * high.paid);
    EXPECT_LE(high.paid, 60);
  }
}

TEST(Enforcer, ABidBelowTheFloorGetsWhatItPaysFor) {
  for (const double bid : {0.0, 0.5, 3.0, 4.0}) {
    for (const Duration length : {Duration(50ms), endless}) {
      EnforcedNode node(4);
      node.set_floor(2);
      const Tenant& tenant = node.admit({.bid = bid, .task_length = length});
      node.run_for(30s);
      EXPECT_NEAR(tenant.core_seconds, 30 * bid / 2, 0.5) << "bid " << bid;
    }
  }
}

TEST(Enforcer, AWholeNodeTaskStartsUnderAStreamOfSmallOnes) {
  for (const std::optional<double> bid : {std::optional<double>(), std::optional(1.0)}) {
    EnforcedNode node(4);
    // Lengths that differ, so that the cores never fall free together by chance.
    for (const Duration length : {310ms, 470ms, 730ms}) node.admit({.task_length = length});
    node.run_for(1s);
    const Tenant& wide = node.admit({.bid = bid, .task_length = 200ms, .cpus = 4, .waiting = 1});
    node.run_for(3s);
    EXPECT_NEAR(wide.core_seconds, 0.8, 1e-6) << "with a bid: " << bid.has_value();
  }
}

TEST(Enforcer, NeverOversellsAndFinishesEveryTaskOfARandomMix) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    sim::Random random(seed);
    EnforcedNode node(4);
    std::vector<const Tenant*> tenants;
    for (int job = 0; job < 6; ++job) {
      tenants.push_back(
          &node.admit({.bid = random.chance(0.3) ? std::nullopt : std::optional(random.below(9)),
                       .task_length = random.between(10ms, 2s),
                       .cpus = static_cast<std::uint32_t>(1 + random.below(4)),
                       .memory = random.below(9) * gigabyte,
                       .waiting = 1 + random.below(5)}));
      node.run_for(random.between(0s, 1s));
    }
    for (int second = 0; second < 600 && !node.enforcer().is_vacant(); ++second) node.run_for(1s);
    node.run_for(1s);
    for (const Tenant* tenant : tenants) EXPECT_EQ(tenant->waiting + tenant->live.size(), 0);
  }
}

TEST(Enforcer, ATaskLongWithoutALeaseGivesUpItsMemoryToOneThatNeedsIt) {
  EnforcedNode node(1);
  Tenant& holder = node.admit({.bid = 1, .memory = 6 * gigabyte, .waiting = 1});
  node.run_for(1s);
  holder.lose_lease();
  const Tenant& newcomer = node.admit({.bid = 1, .memory = 6 * gigabyte, .waiting = 1});
  node.run_for(Enforcer::eviction_delay - 1s);
  EXPECT_EQ(holder.evictions, 0);
  EXPECT_EQ(newcomer.starts, 0);
  node.run_for(2s);
  EXPECT_EQ(holder.evictions, 1);
  EXPECT_EQ(newcomer.running, 1);
}

TEST(Enforcer, APausedTaskKeepsMemoryThatNobodyNeeds) {
  EnforcedNode node(1);
  const Tenant& holder = node.admit({.bid = 0, .memory = 4 * gigabyte, .waiting = 1});
  node.run_for(1s);
  node.admit({.bid = 5, .memory = 4 * gigabyte, .waiting = 1});
  node.run_for(2 * Enforcer::eviction_delay);
  EXPECT_EQ(holder.running, 0);
  EXPECT_EQ(holder.evictions, 0);
}

TEST(Enforcer, ARunningTaskGivesUpItsMemoryToABidAtLeastTwiceItsOwn) {
  for (const std::uint32_t cpus : {1, 4}) {
    for (const double bid : {0.0, 2.5}) {
      SCOPED_TRACE(testing::Message() << cpus << " cpus, bid " << bid);
      EnforcedNode node(cpus);
      const Tenant& holder = node.admit({.bid = bid, .memory = 6 * gigabyte, .waiting = 1});
      node.run_for(1s);
      const Tenant& rich = node.admit({.bid = 5, .memory = 6 * gigabyte, .waiting = 1});
      node.run_for(Enforcer::eviction_delay - 1s);
      EXPECT_EQ(holder.evictions, 0);
      node.run_for(2s);
      EXPECT_EQ(rich.running, 1);
      node.run_for(3 * Enforcer::eviction_delay);
      EXPECT_EQ(holder.evictions, 1);
      EXPECT_EQ(rich.evictions, 0);
    }
  }
}

TEST(Enforcer, ARunningTaskKeepsItsMemoryAgainstALikeBidUnlessItCanCheckpoint) {
  for (const auto& [held, offered] : {std::pair(3, 5), std::pair(5, 3), std::pair(0, 0)}) {
    for (const bool checkpoints : {false, true}) {
      SCOPED_TRACE(testing::Message() << held << " against " << offered << ", checkpoints " << checkpoints);
      EnforcedNode node(1);
      node.admit({.bid = held, .memory = 6 * gigabyte, .waiting = 1, .checkpoints = checkpoints});
      node.run_for(1s);
      const Tenant& newcomer =
          node.admit({.bid = offered, .memory = 6 * gigabyte, .waiting = 1, .account = "bo"});
      node.run_for(2 * Enforcer::eviction_delay);
      EXPECT_EQ(newcomer.starts, checkpoints ? 1 : 0);
    }
  }
}

TEST(Enforcer, OrdinaryJobsNeverEvictEachOther) {
  EnforcedNode node(4);
  const Tenant& holder = node.admit({.memory = 6 * gigabyte, .waiting = 1, .checkpoints = true});
  node.run_for(1s);
  node.admit({.memory = 6 * gigabyte, .waiting = 1});
  node.run_for(2 * Enforcer::eviction_delay);
  EXPECT_EQ(holder.evictions, 0);
}

TEST(Enforcer, EvictsJustEnoughTasksToMakeRoomAndNoneIfThatCannotBeDone) {
  for (const auto& [wanted, evictions] : {std::pair(3, 2), std::pair(7, 0)}) {
    EnforcedNode node(8);
    const Tenant& poor = node.admit({.bid = 1, .memory = 2 * gigabyte, .waiting = 3});
    node.admit({.bid = 90, .memory = 2 * gigabyte, .waiting = 1});
    node.run_for(1s);
    node.admit({.bid = 100, .memory = wanted * gigabyte, .waiting = 1});
    node.run_for(Enforcer::eviction_delay + 5s);
    EXPECT_EQ(poor.evictions, evictions) << wanted << " GB wanted";
  }
}

TEST(Enforcer, AbsenceEarnsNothing) {
  EnforcedNode node(1);
  node.admit({.bid = 1});
  Tenant& visitor = node.admit({.bid = 1, .task_length = 1s, .waiting = 1});
  node.run_for(6s);
  ASSERT_NEAR(std::exchange(visitor.core_seconds, 0), 1, 1e-6);
  visitor.waiting = 100;
  node.run_for(4s);
  EXPECT_NEAR(visitor.core_seconds, 2, 0.2);
}

TEST(Enforcer, QuotesThePriceThatANewcomerThenMeets) {
  EnforcedNode node(2);
  EXPECT_EQ(node.enforcer().price_with("ada", Rate::of_credits(3), 1), 0);
  node.admit({.bid = 5});
  node.run_for(1s);
  const double quoted = node.enforcer().price_with("ada", Rate::of_credits(3), 1);
  node.admit({.bid = 3, .waiting = 1});
  node.run_for(1s);
  EXPECT_DOUBLE_EQ(quoted, 4);
  EXPECT_DOUBLE_EQ(node.enforcer().trade().price, quoted);
}

}  // namespace
}  // namespace souk::test
