// What a gateway says to Slurm and HTCondor, and what it makes of their answers.
#include <gmock/gmock.h>

#include "tests/support/failure.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tools/daemon/config_file.hpp"

namespace souk::test {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class BatchCommands : public testing::Test {
 protected:
  BatchTerms terms(std::vector<BatchOption> options) {
    return {{.cpus = 8, .memory = 3 << 29, .gpus = 1}, 61s, std::move(options), directory_.path()};
  }

  TemporaryDirectory directory_;
  std::map<std::string, BatchAnswer> answers_;
  BatchCommand last_;
  BatchRunner runner_ = [this](const BatchCommand& command) {
    return answers_[(last_ = command).words.front()];
  };
};

TEST_F(BatchCommands, SlurmGetsTheScriptAsInputAndEachOptionAsOneWord) {
  make_slurm(terms({{"comment", "a b; $c"}, {"exclusive"}, {"gres", "disk:5"}}), runner_)
      ->submit("souk-1", "secret");
  EXPECT_THAT(last_.words, IsSupersetOf({"--comment=a b; $c", "--exclusive", "--cpus-per-task=8",
                                         "--mem=1536M", "--gres=disk:5,gpu:1", "--time=2"}));
  EXPECT_EQ(last_.input, "secret");
}

TEST_F(BatchCommands, SlurmsCoresAreCountedOnceAndAFullPoolHasAWait) {
  answers_["sinfo"].out = "a|main*|6/2/0/8\na|long|6/2/0/8\nb|main*|0/0/8/8\nc|long|0/4/0/4\n";
  answers_["sbatch"].err =
      "sbatch: Job 7 to start at 9000000000 using 8 processors on nodes a in partition main\n";
  const BatchSurveyed by_default = make_slurm(terms({}), runner_)->survey();
  EXPECT_EQ(std::pair(by_default.cores, by_default.free_cores), std::pair(8U, 2U));
  EXPECT_GT(by_default.wait, 24h);
  EXPECT_EQ(make_slurm(terms({{"partition", "main,long"}}), runner_)->survey().free_cores, 6);
}

TEST_F(BatchCommands, HtCondorGetsTheScriptAsAPrivateFileAndNoMacro) {
  make_htcondor(terms({{"+Note", "\"$(HOME)\""}}), runner_)->submit("souk-1", "secret");
  EXPECT_THAT(last_.input, HasSubstr("\n+Note = \"$(DOLLAR)(HOME)\"\n"));
  EXPECT_THAT(last_.input, HasSubstr("request_cpus = 8\nrequest_memory = 1536\nrequest_gpus = 1\nqueue\n"));
  EXPECT_THAT(last_.input, Not(HasSubstr("secret")));
  EXPECT_EQ(read_file(directory_ / "souk-1.sh"), "secret");
  EXPECT_EQ(std::filesystem::status(directory_ / "souk-1.sh").permissions(),
            std::filesystem::perms::owner_all);
}

TEST(BatchCommand, FailsWithWhatItSaidOrWhenItsTimeIsUp) {
  const std::atomic<bool> is_abandoned = false;
  const auto failure = [&](const std::string& script, Duration limit) {
    return failure_of([&] { run_batch_command({{"sh", "-c", script}, "quota"}, limit, is_abandoned); });
  };
  EXPECT_EQ(failure("echo over; cat >&2; exit 1", 1min), "sh failed: over; quota");
  EXPECT_THAT(failure("sleep 600", 20ms), HasSubstr("sh did not answer"));
}

NodeOptions gateway_in(const std::string& toml) { return interpret(parse_config("node.toml", toml)); }

TEST(GatewayOptions, AreRememberedAndALaterBatchOptionReplacesItsLike) {
  const NodeOptions options = gateway_in(R"(
      gateway = "slurm"
      pilots = 9
      pilot-mem = "2G"
      pilot-lifetime = "4h"
      idle-exit = "1h"
      batch-option = ["partition=a", "exclusive", "--partition=b=c"])");
  EXPECT_EQ(options.gateway.options, (std::vector<BatchOption>{{"partition", "b=c"}, {"exclusive"}}));
  EXPECT_EQ(gateway_in(format_config(settings_of(options))), options);
  EXPECT_EQ(profile_of(options).capacity.cpus, 0);
}

TEST(GatewayOptions, ThatWouldBreakAPilotAreRefused) {
  const std::vector<std::array<std::string, 3>> cases{{"pbs", "qos=a", "needs slurm or htcondor"},
                                                      {"slurm", "-p short", "not a long option"},
                                                      {"slurm", "job-n=mine", "the gateway's to set"},
                                                      {"htcondor", "a=b\\nqueue 99", "needs one line"},
                                                      {"htcondor", "a=b\\\\", "backslash"},
                                                      {"htcondor", "Executable=x", "the gateway's to set"}};
  for (const auto& row : cases) {
    EXPECT_THAT(
        failure_of([&] { gateway_in("gateway = \"" + row[0] + "\"\nbatch-option = \"" + row[1] + '"'); }),
        HasSubstr(row[2]));
  }
  EXPECT_THAT(failure_of([] { gateway_in("pilots = 2"); }), HasSubstr("--pilots is for a gateway"));
}

}  // namespace
}  // namespace souk::test
