#include <gtest/gtest.h>

#include <csignal>
#include <numeric>
#include <set>

#include "tests/support/failure.hpp"
#include "tests/support/process_rig.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {
namespace {

/// Prints the id of a grandchild that has left the session and whose parent is gone.
constexpr const char* make_orphan = R"((setsid sh -c 'trap "" TERM; echo $$; exec sleep 1000' &))";

struct KeeperTest : testing::Test {
  Bytes output_of(StartProcess order) const {
    rig->start({}, std::move(order));
    rig->finish();
    return rig->output();
  }
  bool start_with_orphan(ProcessLimits limits = {}) const {
    rig->start({std::string(make_orphan) + "; sleep 1000"}, {.limits = limits});
    return rig->await_ready() && !rig->is_gone();
  }

  std::unique_ptr<ProcessRig> rig = make_real_process_rig();
};

TEST_F(KeeperTest, PassesArgumentsUnchanged) {
  EXPECT_EQ(output_of({.arguments = {"printf", "[%s]", "a b", "", "'\"\n$HOME"}}), "[a b][]['\"\n$HOME]");
}

TEST_F(KeeperTest, CarriesAll256ByteValues) {
  const TemporaryDirectory directory;
  Bytes bytes(256, '\0');
  std::iota(bytes.begin(), bytes.end(), 0);
  write_file(directory / "bytes", bytes);
  EXPECT_EQ(output_of({.arguments = {"cat", "bytes"}, .directory = directory.path()}), bytes);
}

TEST_F(KeeperTest, KeepsSpilledOutputInOrder) {
  Bytes expected;
  for (int number = 1; number <= 500'000; ++number) expected += std::to_string(number) + '\n';
  EXPECT_TRUE(output_of({.arguments = {"seq", "500000"}}) == expected);
}

TEST_F(KeeperTest, GivesTheOrderedEnvironmentAndUmask) {
  EXPECT_EQ(output_of({.arguments = {"sh", "-c", "echo $HOME $EXTRA; umask"},
                       .environment = {"HOME=/elsewhere", "EXTRA=1"},
                       .umask = 027}),
            "/elsewhere 1\n0027\n");
}

TEST_F(KeeperTest, RemovesAScratchDirectoryWhateverIsInIt) {
  const Bytes path = output_of({.arguments = {"sh", "-c", "mkdir -p a/b && chmod 0 a && printf %s $PWD"}});
  ASSERT_TRUE(mentions(path, "/task-"));
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(KeeperTest, NamesADirectoryThatCannotBeEntered) {
  rig->start({"true"}, {.directory = "/no/such/directory"});
  EXPECT_TRUE(mentions(rig->await_end().detail, "cannot enter /no/such/directory"));
}

TEST_F(KeeperTest, RefusesAnOrderWithNoProgram) {
  rig->send(StartProcess{});
  EXPECT_EQ(rig->await_end().ending, Ending::cannot_start);
}

TEST_F(KeeperTest, KillsWhatAFinishedProgramLeftBehind) {
  rig->start({std::string(make_orphan) + " | head -n 1"});
  EXPECT_TRUE(rig->finish().succeeded());
  EXPECT_TRUE(rig->is_gone());
}

TEST_F(KeeperTest, PausesAndKillsDescendantsThatLeftTheSession) {
  ASSERT_TRUE(start_with_orphan());
  rig->send(SteerProcess{ProcessRig::run, true});
  EXPECT_TRUE(rig->run_until([&] { return rig->is_paused(); }));
  rig->send(StopProcess{ProcessRig::run});
  rig->await_end();
  EXPECT_TRUE(rig->is_gone());
}

TEST_F(KeeperTest, KillsDescendantsThatLeftTheSessionWhenTheNodeDies) {
  ASSERT_TRUE(start_with_orphan());
  rig->kill_node();
  EXPECT_TRUE(rig->run_until([&] { return rig->is_gone(); }));
}

TEST_F(KeeperTest, ItsOwnDeathIsANodeFaultAndLeavesNothing) {
  rig->start({std::string(make_orphan) + " | head -n 1; echo $PPID >&2; sleep 1000"});
  ASSERT_TRUE(rig->await_ready() && rig->run_until([&] { return rig->output(Stream::err).ends_with('\n'); }));
  kill(std::stoi(rig->output(Stream::err)), SIGKILL);
  EXPECT_EQ(rig->await_end().ending, Ending::node_fault);
  EXPECT_TRUE(rig->run_until([&] { return rig->is_gone(); }));
}

TEST_F(KeeperTest, ServesOneRunAfterAnother) {
  std::set<Bytes> keepers;
  for (int count = 0; count < 50; ++count)
    keepers.insert(output_of({.arguments = {"sh", "-c", "echo $PPID"}}));
  EXPECT_EQ(keepers.size(), 1U);
}

TEST_F(KeeperTest, BlamesTheNodeForACheckpointThatCannotBeUnpacked) {
  rig->start({"true"}, {.limits = {.checkpoints = true}, .checkpoint_size = 1024});
  rig->send(CheckpointPiece{ProcessRig::run, Bytes(1024, '?')});
  EXPECT_EQ(rig->await_end().ending, Ending::node_fault);
}

}  // namespace
}  // namespace souk::test
