#include "platform/host/host_gauge.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "tests/support/temporary_directory.hpp"

namespace souk {
namespace {

class HostGauging : public testing::Test {
 protected:
  HostGauging() { std::ofstream(proc_ / "meminfo") << "MemTotal: 9000 kB\nMemAvailable: 1000 kB\n"; }

  /// Core 2 is always busy, and is not the gauge's.
  void set_ticks(int busy, int idle) {
    std::ofstream(proc_ / "stat") << fmt::format(
        "cpu  9 9 9 9 9 9 9 9\ncpu0 {0} 0 0 {1} 0 0 0 0\ncpu1 0 0 {0} 0 {1} 0 0 0\ncpu2 {2} 0 0 0 0 0 0 "
        "0\nintr 5\n",
        busy, idle, busy + idle);
  }
  void set_process(int id, const char* name, int parent, int own, int reaped = 0) {
    const std::filesystem::path folder = proc_ / std::to_string(id);
    std::filesystem::create_directory(folder);
    std::ofstream(folder / "stat") << fmt::format("{} ({}) S {} 0 0 0 -1 0 0 0 0 0 {} 0 {} 0 20 0\n", id,
                                                  name, parent, own, reaped);
    std::ofstream(folder / "statm") << "50 7 4\n";
  }

  test::TemporaryDirectory directory_;
  std::filesystem::path proc_ = directory_.path();
  HostGauge gauge_{proc_, {0, 1}};
};

TEST_F(HostGauging, TheTasksOfEveryNodeAreLeftOutWhetherRunningOrReaped) {
  set_ticks(0, 0);
  set_process(10, "task-keeper", 1, 0);
  set_process(11, "sh", 10, 50);
  set_process(20, "task-keeper", 1, 0);
  set_process(30, "editor", 1, 0);
  EXPECT_FALSE(gauge_.read());
  set_ticks(1, 0);
  EXPECT_FALSE(gauge_.read());

  set_ticks(900, 100);
  std::filesystem::remove_all(proc_ / "11");
  set_process(10, "task-keeper", 1, 0, 350);
  set_process(21, "a) R 1 (b", 20, 0);
  set_process(22, "solver", 21, 1000);
  set_process(30, "editor", 1, 500);
  const HostUse use = gauge_.read().value();
  EXPECT_EQ(use.cores, 2);
  EXPECT_DOUBLE_EQ(use.load, 0.5);
  EXPECT_EQ(use.memory, 9000 * 1024);
  EXPECT_EQ(use.free_memory, 1000 * 1024 + 4 * 3 * sysconf(_SC_PAGESIZE));
}

TEST_F(HostGauging, ANodeThatStopsAddsNoLoad) {
  set_ticks(0, 0);
  set_process(10, "task-keeper", 1, 0, 5000);
  gauge_.read();
  set_ticks(0, 1000);
  std::filesystem::remove_all(proc_ / "10");
  EXPECT_EQ(gauge_.read().value().load, 0);
}

}  // namespace
}  // namespace souk
