#include <gtest/gtest.h>

#include "tests/support/notebook.hpp"

namespace souk::test {
namespace {

TEST(VirtualWorld, RandomNumbersAreSplitMix64) {
  sim::Random random(0);
  EXPECT_EQ(random.next(), 0xe220a8397b1dcdafU);
  EXPECT_EQ(random.next(), 0x6e789e6aa1b965f4U);
}

TEST(VirtualWorld, RunsEventsByTimeAndThenInTheOrderGiven) {
  sim::World world(1);
  std::string order;
  world.at(2s, [&] { order += 'b'; });
  world.at(2s, [&] { order += 'c'; });
  world.at(1s, [&] { order += 'a'; });
  world.at(4s, [&] { order += 'd'; });
  EXPECT_FALSE(world.run_until([&] { return order.size() == 4; }, 3s));
  EXPECT_EQ(order, "abc");
  EXPECT_EQ(world.now(), 3s);
}

TEST(VirtualWorld, AnAlarmRingsOnceAtTheEarliestTime) {
  sim::World world(1);
  std::vector<sim::WorldTime> rings;
  sim::Alarm alarm(world, [&] { rings.push_back(world.now()); });
  for (const Duration time : {5s, 2s, 3s}) alarm.ring_by(time);
  world.at(4s, [&] { alarm.ring_by(7s); });
  world.run_for(1min);
  EXPECT_EQ(rings, (std::vector<sim::WorldTime>{2s, 7s}));
}

TEST(VirtualWorld, ASeedReplaysExactly) {
  const auto digest_for = [](std::uint64_t seed) {
    NotebookGrid grid(seed);
    grid.network.faults = {.loss = 0.2, .repeat = 0.2, .jitter = 10ms};
    grid.mail(2, grid.open(durable_notebook), MoveNotebook{grid.hosts[1].id()});
    grid.world.run_for(1min);
    return grid.world.digest();
  };
  EXPECT_EQ(digest_for(1), digest_for(1));
  EXPECT_NE(digest_for(1), digest_for(2));
}

TEST(VirtualWorld, ACrashKeepsAnyPrefixOfTheUncommittedBatches) {
  std::set<Bytes> survivors;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    sim::World world(seed);
    sim::VirtualDisk disk;
    sim::MemoryStore store(world, disk, [] {});
    for (const char* key : {"a", "b", "c"}) store.submit({{key, ""}});
    store.crash();
    Bytes keys;
    disk.for_each({"a", "z"}, [&](const Row& row) { keys += row.key; });
    survivors.insert(keys);
  }
  EXPECT_EQ(survivors, (std::set<Bytes>{"", "a", "ab", "abc"}));
}

TEST(VirtualWorld, AStalledNodeAnswersNothingYetItsLeasesEnd) {
  NotebookGrid grid;
  sim::VirtualHost& host = grid.hosts[0];
  std::vector<sim::RunEvent> events;
  host.programs = {[](const sim::RunFacts&) { return sim::Program{.run_time = 1h}; },
                   [&](const sim::RunFacts&, sim::RunEvent event) { events.push_back(event); }};
  grid.mail(0, address_at(host.id(), kinds::processes), StartProcess{.lease_end = host.clock().now() + 5s});
  grid.world.run_for(1s);
  host.stall(1min);
  EXPECT_FALSE(host.client().ask(address_at(host.id(), summoned_notebook), ReadNotebook{}, 10s));
  EXPECT_EQ(events, (std::vector{sim::RunEvent::started, sim::RunEvent::paused}));
  EXPECT_TRUE(host.client().ask(address_at(host.id(), summoned_notebook), ReadNotebook{}, 1min));
  host.crash();
  EXPECT_EQ(events.back(), sim::RunEvent::ended);
}

TEST(VirtualWorld, HoldsTenThousandHosts) {
  NotebookGrid grid(1, sim::make_members(10'000));
  const Address notebook = grid.open(volatile_notebook);
  EXPECT_TRUE(grid.hosts.back().client().ask_for<NotebookPage>(notebook, ReadNotebook{}));
}

}  // namespace
}  // namespace souk::test
