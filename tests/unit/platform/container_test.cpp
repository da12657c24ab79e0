#include <gtest/gtest.h>

#include "tests/support/notebook.hpp"

namespace souk::test {
namespace {

using Lines = std::vector<std::uint64_t>;

struct ContainerTest : testing::Test, NotebookGrid {
  sim::VirtualHost& home = hosts[0];
  sim::VirtualClient& client = home.client();
};

TEST_F(ContainerTest, HoldsMailUntilItsWritesAreOnDiskButNotNotices) {
  const Address notebook = open(durable_notebook);
  home.disk().room = sim::VirtualDisk::Room::none;
  bool answered = false;
  client.call(notebook, AddLine{1}, [&](const Envelope&) { answered = true; });
  EXPECT_FALSE(world.run_until([&] { return answered; }, 1min));
  EXPECT_EQ(read(notebook).lines, Lines{1});
  EXPECT_EQ(read(notebook).records, 0U);
  home.disk().room = sim::VirtualDisk::Room::plenty;
  EXPECT_TRUE(world.run_until([&] { return answered; }, 1min));
}

TEST_F(ContainerTest, OneAgentsCommitHoldsUpNoOther) {
  const Address notebook = open(durable_notebook);
  home.disk().room = sim::VirtualDisk::Room::none;
  client.call(notebook, AddLine{1});
  EXPECT_TRUE(client.ask(address_at(home.id(), summoned_notebook), RemindMe{}));
}

TEST(ContainerCrash, KeepsWhatWasAnsweredAndStateInStepWithRecords) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    NotebookGrid grid(seed);
    const Address notebook = grid.open(durable_notebook);
    std::size_t answered = 0;
    for (std::uint64_t line = 0; line < 10; ++line) {
      grid.hosts[0].client().call(notebook, AddLine{line}, [&](const Envelope&) { ++answered; });
      grid.world.run_for(grid.world.random().between(0s, 1ms));
    }
    grid.hosts[0].restart();
    const NotebookPage page = grid.read(notebook);
    ASSERT_GE(page.lines.size(), answered) << "seed " << seed;
    ASSERT_EQ(page.records, page.lines.size()) << "seed " << seed;
  }
}

TEST_F(ContainerTest, RestoresDurableAgentsAndLosesVolatileOnes) {
  const Address fleeting = open(volatile_notebook);
  open(durable_notebook);
  home.restart();
  EXPECT_EQ(active, 1);
  EXPECT_TRUE(client.ask_for<Undeliverable>(fleeting, ReadNotebook{}));
}

TEST_F(ContainerTest, DropsADormantAgentFromMemoryUntilMailComes) {
  const Address notebook = open(durable_notebook);
  client.call(notebook, AddLine{1});
  client.call(notebook, CloseNotebook{});
  ASSERT_TRUE(world.run_until([&] { return active == 0; }, 1s));
  home.restart();
  EXPECT_EQ(active, 0);
  EXPECT_EQ(client.ask_for<NotebookPage>(notebook, AddLine{2}).value().lines, (Lines{1, 2}));
  home.restart();
  EXPECT_EQ(active, 1);
}

TEST_F(ContainerTest, ReturnsMailForAnAgentThatDoesNotExist) {
  const auto bounce =
      client.ask_for<Undeliverable>(address_at(hosts[1].id(), durable_notebook), AddLine{5}).value();
  EXPECT_EQ(bounce.original, AddLine::type);
  EXPECT_EQ(unpack<AddLine>(bounce.body).line, 5U);
}

TEST_F(ContainerTest, ErasesARetiredAgentEvenIfARestartInterrupts) {
  const Address notebook = open(durable_notebook);
  for (std::uint64_t line = 0; line < 8; ++line) client.ask(notebook, AddLine{line, 1 << 20});
  client.call(notebook, RetireNotebook{});
  EXPECT_TRUE(client.ask_for<Undeliverable>(notebook, ReadNotebook{}));
  home.restart();
  EXPECT_EQ(active, 0);
  ASSERT_GT(home.disk().row_count(), 0U);
  EXPECT_TRUE(world.run_until([&] { return home.disk().row_count() == 0; }, 1s));
}

TEST_F(ContainerTest, WakesAnAgentByTheBootClockAlone) {
  const Address notebook = open(volatile_notebook);
  world.after(1s, [&] { home.clock().set_wall_ahead(720h); });
  ASSERT_TRUE(client.ask(notebook, RemindMe{1h}, 2h));
  EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(world.now()), 1h);
}

TEST_F(ContainerTest, TellsAgentsWhenAPeerHasRestarted) {
  const Address notebook = open(volatile_notebook);
  ASSERT_TRUE(hosts[1].client().ask(notebook, ReadNotebook{}));
  hosts[1].restart();
  EXPECT_EQ(hosts[1].client().ask_for<NotebookPage>(notebook, ReadNotebook{}).value().restarts_seen, 1U);
}

TEST_F(ContainerTest, DropsAMessageThatCannotBeDecodedAndGoesOn) {
  const Address notebook = open(volatile_notebook);
  home.mailbox().post({.to = notebook, .type = AddLine::type, .body = "noise"});
  EXPECT_EQ(read(notebook).lines, Lines{});
  EXPECT_EQ(world.count_of("undecodable message"), 1U);
}

TEST_F(ContainerTest, ListsAgentsAndFindsADormantOneByName) {
  const Address notebook = open(durable_notebook);
  const auto count = [&](const ListAgents& query) {
    const AgentList list = client.ask_for<AgentList>(address_at(home.id(), kinds::container), query).value();
    return std::ranges::count_if(list.agents,
                                 [](const AgentEntry& agent) { return agent.id.kind != kinds::content; });
  };
  EXPECT_EQ(count({}), 1);
  client.call(notebook, CloseNotebook{});
  EXPECT_EQ(count({}), 0);
  EXPECT_EQ(count({notebook.agent}), 1);
}

}  // namespace
}  // namespace souk::test
