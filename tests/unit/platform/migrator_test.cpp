#include <gtest/gtest.h>

#include "tests/support/notebook.hpp"

namespace souk::test {
namespace {

using Lines = std::vector<std::uint64_t>;

/// Mails numbered lines from the third host at a steady rate, and returns them.
Lines dictate(NotebookGrid& grid, const Address& notebook, std::uint64_t count, Duration gap,
              std::uint64_t size) {
  Lines lines;
  for (std::uint64_t line = 0; line < count; ++line, grid.world.run_for(gap)) {
    grid.mail(2, notebook, AddLine{line, size});
    lines.push_back(line);
  }
  grid.world.run_for(30s);
  return lines;
}

int stored_copies(NotebookGrid& grid, const Address& notebook) {
  int copies = 0;
  for (sim::VirtualHost& host : grid.hosts)
    copies += Records(host.disk(), notebook.agent).packed_agent() ? 1 : 0;
  return copies;
}

struct MigratorTest : testing::Test, NotebookGrid {};

TEST_F(MigratorTest, AVolatileAgentMovesWithNoDiskWriteAndMailFollows) {
  const Address notebook = open(volatile_notebook);
  mail(0, notebook, AddLine{1, 0});
  mail(0, notebook, MoveNotebook{hosts[1].id()});
  mail(0, notebook, MoveNotebook{hosts[2].id()});
  mail(0, notebook, AddLine{2, 0});
  world.run_for(1s);
  const NotebookPage page = read(notebook);
  EXPECT_EQ(page.node, hosts[2].id());
  EXPECT_EQ(page.hops, 2U);
  EXPECT_EQ(page.lines, (Lines{1, 2}));
  for (sim::VirtualHost& host : hosts) EXPECT_EQ(host.disk().row_count(), 0U);
}

TEST_F(MigratorTest, MailNeverOvertakesAVolatileAgentThatWaitsForACommit) {
  const Address notebook = open(volatile_notebook);
  hosts[0].disk().commit_delay = 100ms;
  mail(0, address_at(hosts[0].id(), summoned_notebook), AddLine{1});
  mail(0, notebook, MoveNotebook{hosts[1].id()});
  const Lines sent = dictate(*this, notebook, 20, 10ms, 0);
  EXPECT_EQ(read(notebook).lines, sent);
}

TEST_F(MigratorTest, ADurableAgentTakesItsRecordsAndLeavesOnlyATrail) {
  const Address notebook = open(durable_notebook);
  const Lines sent = dictate(*this, notebook, 10, 0s, 400'000);
  mail(0, notebook, MoveNotebook{hosts[1].id()});
  world.run_for(5s);
  for (sim::VirtualHost& host : hosts) host.restart();
  const NotebookPage page = read(notebook);
  EXPECT_EQ(page.node, hosts[1].id());
  EXPECT_EQ(page.lines, sent);
  EXPECT_EQ(page.records, sent.size());
  EXPECT_EQ(hosts[0].disk().row_count(), 1U);
}

TEST_F(MigratorTest, MailSentDuringAHandoffArrivesInOrder) {
  const Address notebook = open(durable_notebook);
  mail(0, notebook, MoveNotebook{hosts[1].id()});
  const Lines sent = dictate(*this, notebook, 100, 100us, 1);
  const NotebookPage page = read(notebook);
  EXPECT_EQ(page.node, hosts[1].id());
  EXPECT_EQ(page.lines, sent);
  EXPECT_EQ(page.records, sent.size());
}

TEST_F(MigratorTest, AnAgentComesBackBeforeItsOldRecordsArePurged) {
  const Address notebook = open(durable_notebook);
  const Lines sent = dictate(*this, notebook, 12, 0s, 1 << 20);
  mail(0, notebook, MoveNotebook{hosts[1].id()});
  ASSERT_TRUE(world.run_until([&] { return world.count_of("durable agent moved") == 1; }, 5s));
  mail(1, {hosts[1].id(), notebook.agent}, MoveNotebook{hosts[0].id()});
  world.run_for(5s);
  const NotebookPage page = read(notebook);
  EXPECT_EQ(page.hops, 2U);
  EXPECT_EQ(page.records, sent.size());
}

TEST_F(MigratorTest, AnAgentStaysWhenTheDestinationIsFull) {
  const Address notebook = open(durable_notebook);
  hosts[1].disk().room = sim::VirtualDisk::Room::reserve_only;
  mail(0, notebook, MoveNotebook{hosts[1].id()});
  ASSERT_TRUE(world.run_until([&] { return world.count_of("handoff abandoned") == 1; }, 1min));
  EXPECT_EQ(read(notebook).node, hosts[0].id());
}

TEST(Handoff, AFrozenAgentGetsItsMailInOrderWhenTheMoveIsCalledOff) {
  int called_off = 0;
  for (Duration crash_after = 0s; crash_after < 4ms; crash_after += 250us) {
    NotebookGrid grid;
    const Address notebook = grid.open(durable_notebook);
    grid.mail(0, notebook, MoveNotebook{grid.hosts[1].id()});
    grid.world.after(crash_after, [&] { grid.hosts[1].crash(); });
    // Commits that are still in progress must not let later mail slip past.
    grid.world.after(5s, [&] {
      grid.hosts[0].disk().commit_delay = 1s;
      for (int count = 0; count < 20; ++count) {
        grid.world.after(count * 500ms,
                         [&] { grid.mail(0, address_at(notebook.node, summoned_notebook), AddLine{}); });
      }
    });
    const Lines sent = dictate(grid, notebook, 60, 200ms, 1);
    if (grid.world.count_of("handoff abandoned") == 0) continue;
    ++called_off;
    ASSERT_EQ(grid.read(notebook).lines, sent) << crash_after.count();
  }
  EXPECT_GT(called_off, 0);
}

/// Starts a move, lets `strike` do its harm, and checks that exactly one whole agent is left.
void check_handoff(std::uint64_t seed, std::set<std::uint32_t>& outcomes,
                   const std::function<void(NotebookGrid&)>& strike) {
  NotebookGrid grid(seed);
  const Address notebook = grid.open(durable_notebook);
  const Lines sent = dictate(grid, notebook, 3, 0s, 10);
  grid.mail(0, notebook, MoveNotebook{grid.hosts[1].id()});
  strike(grid);
  grid.network.faults = {};
  grid.boot();
  grid.world.run_for(2min);
  const NotebookPage page = grid.read(notebook);
  EXPECT_EQ(page.lines, sent);
  EXPECT_EQ(page.records, sent.size());
  EXPECT_EQ(grid.most_active, 1);
  EXPECT_EQ(stored_copies(grid, notebook), 1);
  outcomes.insert(page.hops);
}

TEST(Handoff, LeavesOneCopyWhicheverSideCrashesAfterWhicheverEvent) {
  std::set<std::uint32_t> outcomes;
  for (std::uint64_t events = 0; events < 60 && !HasFailure(); ++events) {
    for (std::uint64_t variant = 0; variant < 12; ++variant) {
      SCOPED_TRACE("after " + std::to_string(events) + " events, variant " + std::to_string(variant));
      check_handoff(variant, outcomes, [&](NotebookGrid& grid) {
        const std::uint64_t crash_at = grid.world.events_run() + events;
        grid.world.run_until([&] { return grid.world.events_run() == crash_at; }, 1s);
        if (variant % 3 != 0) grid.hosts[0].crash();
        if (variant % 3 != 1) grid.hosts[1].crash();
      });
    }
  }
  EXPECT_EQ(outcomes, (std::set<std::uint32_t>{0, 1}));
}

TEST(Handoff, LeavesOneCopyThroughRepeatedMovesCrashesAndLoss) {
  std::set<std::uint32_t> outcomes;
  for (std::uint64_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    check_handoff(seed, outcomes, [](NotebookGrid& grid) {
      sim::Random& random = grid.world.random();
      grid.network.faults = {.loss = 0.05, .repeat = 0.1, .jitter = 3ms};
      const Address notebook = address_at(grid.hosts[0].id(), durable_notebook, 1);
      for (int step = 0; step < 60; ++step) {
        grid.mail(random.below(3), notebook, MoveNotebook{random.pick(grid.hosts).id()});
        grid.world.run_for(random.between(0s, random.chance(0.2) ? 12s : 20ms));
        if (random.chance(0.3)) random.pick(grid.hosts).crash();
        if (random.chance(0.7)) grid.boot();
      }
    });
  }
  EXPECT_GT(*outcomes.rbegin(), 4U);
}

}  // namespace
}  // namespace souk::test
