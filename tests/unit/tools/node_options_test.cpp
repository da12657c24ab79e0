#include <gmock/gmock.h>

#include "tests/support/failure.hpp"
#include "tools/daemon/config_file.hpp"

namespace souk::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

NodeOptions options_in(std::string_view toml) { return interpret(parse_config("node.toml", toml)); }

std::string failure_in(std::string_view toml) {
  return failure_of([&] { options_in(toml); });
}

constexpr std::string_view full_config = R"(
name = "alder"
cluster = "/eu//lab1/"
listen = "0.0.0.0:7700"
join = "souk1-secret"
cpus = 0
mem = "1.5G"
lease = 00:01:30
floor_price = "auto"
only-account = ["alice", "bob"]
speed = 1.25
gpus = [0, 2]
priority = "normal"
when-idle = "15m"
share-path = ["/apps", "/data"]
[labels]
gpu = true
note = "a = \"b\""
)";

TEST(NodeOptions, AreReadFromToml) {
  EXPECT_EQ(options_in(full_config), (NodeOptions{.name = "alder",
                                                  .cluster = "eu/lab1",
                                                  .listen = "0.0.0.0:7700",
                                                  .invitation = "souk1-secret",
                                                  .cpus = 0,
                                                  .memory = 3 << 29,
                                                  .labels = {{"gpu", "true"}, {"note", "a = \"b\""}},
                                                  .lease = 90s,
                                                  .floor_price = std::nullopt,
                                                  .only_accounts = {"alice", "bob"},
                                                  .speed = 1.25,
                                                  .gpus = std::vector<std::string>{"0", "2"},
                                                  .low_priority = false,
                                                  .when_idle = 15min,
                                                  .shared_paths = {"/apps", "/data"}}));
}

TEST(NodeOptions, AreRememberedWithoutTheInvitation) {
  NodeOptions options = options_in(full_config);
  const std::string remembered = format_config(settings_of(options));
  options.invitation.clear();
  EXPECT_EQ(options_in(remembered), options);
}

TEST(NodeOptions, ALaterSettingOverridesAnEarlierAndLabelsAddUp) {
  const NodeOptions options =
      interpret({{"cpus", "2"}, {"label", "a=1"}, {"label", "b=2"}, {"cpus", "3"}, {"label", "a=4"}});
  EXPECT_EQ(options.cpus, 3);
  EXPECT_EQ(options.labels, (Labels{{"a", "4"}, {"b", "2"}}));
}

TEST(NodeOptions, AMistakeIsNamedByFileLineAndKey) {
  for (const std::string line :
       {"cpu = 2", "cpus = -1", "cpus = [1]", "mem = 4", "lease = '10ms'", "name = 'a@b'", "name = ''",
        "cluster = '/'", "label = 'plain'", "label = 'name=x'", "nodes = 0", "floor-price = -1",
        "floor-price = nan", "speed = 0", "gpus = '0,0'", "gpus = 'a100'", "priority = 19", "when-idle = 5",
        "only-account = 'a b'"}) {
    EXPECT_THAT(failure_in("# options\n" + line),
                StartsWith("node.toml:2: " + line.substr(0, line.find(' '))));
  }
}

TEST(NodeOptions, AFileOfAnotherShapeIsExplained) {
  EXPECT_THAT(failure_in("cpus = 1\nmem = 4G"), StartsWith("node.toml:2: this is not TOML"));
  EXPECT_THAT(failure_in("[node]\ncpus = 1"), HasSubstr("top of the file"));
  EXPECT_THAT(failure_in(Bytes("c\0p\0", 4)), HasSubstr("UTF-16"));
}

TEST(NodeOptions, AKeyNestedDeepEnoughToOverflowTheStackIsRefused) {
  std::string key;
  for (int depth = 0; depth < 200'000; ++depth) key += "a.";
  EXPECT_THAT(failure_in(key + "a = 1"), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace souk::test
