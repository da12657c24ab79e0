#include <csignal>

#include "tests/support/contract.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/process_rig.hpp"

namespace souk::test {
namespace {

using ProcessContract = Contract<ProcessRig>;

constexpr std::uint64_t run = ProcessRig::run;

Script sleeper() { return {"echo $$; exec sleep 1000", {.run_time = 1000s, .early_out = "1\n"}}; }

Script stubborn_sleeper() {
  return {"trap '' TERM; echo $$; exec sleep 1000",
          {.run_time = 1000s, .early_out = "1\n", .time_to_stop = 1000s}};
}

Script checkpointer() {
  return {R"(trap 'printf saved > "$SOUK_CHECKPOINT/state"; exit 85' TERM; echo $$; sleep 1000 & wait)",
          {.run_time = 1000s, .early_out = "1\n", .checkpoint = [](Duration) { return "saved"; }}};
}

Script flood() { return {"head -c 3000000 /dev/zero", {.out = Bytes(3'000'000, '\0')}}; }

TEST_P(ProcessContract, ReportsTheExitCodeAndShortOutput) {
  rig->start({"printf out; printf error >&2; exit 3", {.exit_code = 3, .out = "out", .err = "error"}});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::exited);
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.sizes, (PerStream<std::uint64_t>{3, 5, 0}));
  EXPECT_EQ(rig->output(), "out");
  EXPECT_EQ(rig->output(Stream::err), "error");
}

TEST_P(ProcessContract, ReportsTheSignalThatEndedAProgram) {
  rig->start({"kill -USR1 $$", {.signal = SIGUSR1}});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::signalled);
  EXPECT_EQ(result.signal, SIGUSR1);
  EXPECT_EQ(result.exit_code, std::nullopt);
}

TEST_P(ProcessContract, SaysWhenAProgramCannotStart) {
  rig->start({.program = {.failure = Ending::cannot_start}}, {.arguments = {"/no/such/program"}});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::cannot_start);
  EXPECT_TRUE(mentions(result.detail, "cannot run")) << result.detail;
}

TEST_P(ProcessContract, LeavesOutADiscardedStream) {
  rig->start({"printf out; printf error >&2", {.out = "out", .err = "error"}}, {.discard = {.out = true}});
  EXPECT_EQ(rig->await_end().sizes, (PerStream<std::uint64_t>{0, 5, 0}));
}

TEST_P(ProcessContract, SendsLongOutputOnlyAsItIsAskedFor) {
  rig->start(flood());
  EXPECT_EQ(rig->await_end().sizes.out, 3'000'000U);
  EXPECT_LE(rig->inbox.all<ProcessOutput>().size(), std::size_t{output_window});
  rig->finish();
  EXPECT_TRUE(rig->output() == flood().program.out);
  for (const ProcessOutput& piece : rig->inbox.all<ProcessOutput>())
    EXPECT_LE(piece.data.size(), max_output_piece);
}

TEST_P(ProcessContract, EndsAgainWhenUndeliveredOutputIsAbandoned) {
  rig->start(flood());
  rig->await_end();
  rig->send(StopProcess{run, true});
  ASSERT_TRUE(rig->run_until([&] { return rig->inbox.all<ProcessEnded>().size() == 2; }));
  EXPECT_EQ(rig->inbox.all<ProcessEnded>().back().result.ending, Ending::stopped);
}

TEST_P(ProcessContract, PausesAndResumesOnRequest) {
  rig->start(sleeper());
  ASSERT_TRUE(rig->await_ready());
  rig->send(SteerProcess{run, true});
  ASSERT_TRUE(rig->run_until([&] { return rig->is_paused(); }));
  rig->send(SteerProcess{run, false});
  EXPECT_TRUE(rig->run_until([&] { return !rig->is_paused(); }));
  EXPECT_FALSE(rig->is_gone());
}

TEST_P(ProcessContract, PausesAtTheEndOfTheLeaseUntilItIsRenewed) {
  rig->start(sleeper());
  ASSERT_TRUE(rig->await_ready());
  rig->send(SteerProcess{run, false, rig->now() + 30ms});
  ASSERT_TRUE(rig->run_until([&] { return rig->is_paused(); }));
  rig->send(SteerProcess{run, false, rig->now() + 1h});
  EXPECT_TRUE(rig->run_until([&] { return !rig->is_paused(); }));
}

TEST_P(ProcessContract, NeverStartsWithoutALease) {
  rig->start(sleeper(), {.lease_end = rig->now()});
  rig->send(StopProcess{run});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::stopped);
  EXPECT_EQ(result.signal, std::nullopt);
}

TEST_P(ProcessContract, StopAsksFirstEvenIfTheProgramIsPaused) {
  rig->start(sleeper(), {.limits = {.grace = 1h}});
  ASSERT_TRUE(rig->await_ready());
  rig->send(SteerProcess{run, true});
  ASSERT_TRUE(rig->run_until([&] { return rig->is_paused(); }));
  rig->send(StopProcess{run});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::stopped);
  EXPECT_EQ(result.signal, SIGTERM);
}

TEST_P(ProcessContract, StopKillsAfterTheGrace) {
  rig->start(stubborn_sleeper(), {.limits = {.grace = 20ms}});
  ASSERT_TRUE(rig->await_ready());
  rig->send(StopProcess{run});
  EXPECT_EQ(rig->await_end().signal, SIGKILL);
  EXPECT_TRUE(rig->is_gone());
}

TEST_P(ProcessContract, AbandoningKillsWithoutGraceOrOutput) {
  rig->start(stubborn_sleeper(), {.limits = {.grace = 1h}});
  ASSERT_TRUE(rig->await_ready());
  rig->send(StopProcess{run, true});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::stopped);
  EXPECT_EQ(result.sizes.out, 0U);
  EXPECT_TRUE(rig->is_gone());
}

TEST_P(ProcessContract, EnforcesTheTimeLimit) {
  rig->start(sleeper(), {.limits = {.time = 30ms}});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::time_limit);
  EXPECT_GE(result.run_time, 30ms);
}

TEST_P(ProcessContract, EnforcesTheMemoryLimitAndNamesIt) {
  // `tail` holds a line that never ends.
  rig->start(
      {"(head -c 40000000 /dev/zero; sleep 1000) | tail -n 1", {.run_time = 1000s, .memory = 40 << 20}},
      {.limits = {.memory = 16 << 20}});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.ending, Ending::out_of_memory);
  EXPECT_GT(result.max_rss, 16U << 20);
  EXPECT_TRUE(mentions(result.detail, "its limit was 16 MiB and its peak")) << result.detail;
}

TEST_P(ProcessContract, ResumesFromTheCheckpointThatAStopProduced) {
  rig->start(checkpointer(), {.limits = {.grace = 1h, .checkpoints = true}});
  ASSERT_TRUE(rig->await_ready());
  rig->send(StopProcess{run});
  ASSERT_EQ(rig->finish().ending, Ending::checkpointed);
  const Bytes checkpoint = rig->output(Stream::checkpoint);

  rig->start({R"(cat "$SOUK_CHECKPOINT/state")"},
             {.limits = {.checkpoints = true}, .checkpoint_size = checkpoint.size()});
  rig->send(CheckpointPiece{run, checkpoint.substr(0, 2)});
  rig->send(CheckpointPiece{run, checkpoint.substr(2)});
  EXPECT_TRUE(rig->finish().succeeded());
  EXPECT_EQ(rig->output(), "saved");
}

TEST_P(ProcessContract, AsksForACheckpointAtTheInterval) {
  rig->start(sleeper(), {.limits = {.checkpoints = true, .checkpoint_every = 30ms}});
  const ProcessResult result = rig->await_end();
  EXPECT_EQ(result.signal, SIGTERM);
  EXPECT_TRUE(mentions(result.detail, "asked to checkpoint")) << result.detail;
}

TEST_P(ProcessContract, Status85MeansNothingWithoutCheckpoints) {
  rig->start({"exit 85", {.exit_code = checkpoint_exit_code}});
  EXPECT_EQ(rig->await_end().ending, Ending::exited);
}

TEST_P(ProcessContract, NoProcessOutlivesItsNode) {
  rig->start(stubborn_sleeper());
  ASSERT_TRUE(rig->await_ready());
  ASSERT_FALSE(rig->is_gone());
  rig->kill_node();
  EXPECT_TRUE(rig->run_until([&] { return rig->is_gone(); }));
}

SOUK_CONTRACT(ProcessContract, make_real_process_rig, make_virtual_process_rig);
INSTANTIATE_TEST_SUITE_P(Guest, ProcessContract,
                         testing::Values(
                             +[] { return make_guest_process_rig(); },
                             +[] { return make_guest_process_rig("nobody"); }),
                         [](const auto& version) { return version.index == 0 ? "Sandboxed" : "Mapped"; });

}  // namespace
}  // namespace souk::test
