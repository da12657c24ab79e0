// The kernel's files are mocked here: nothing below meets a real GPU, input device or cgroup.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "platform/host/allowance.hpp"
#include "platform/host/presence_gauge.hpp"
#include "platform/process/gpu_rack.hpp"
#include "platform/process/memory_cgroups.hpp"
#include "platform/process/memory_guard.hpp"
#include "platform/process/memory_watch.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {
namespace {

constexpr std::uint64_t gibibyte = 1 << 30;

struct MockHost : testing::Test {
  MockHost() { put("proc/meminfo", "MemTotal:  67108864 kB\n"); }

  void put(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root / path).parent_path());
    write_file(root / path, text);
  }
  void install_gpu(int bus, int minor, bool is_open = true) const {
    put(fmt::format("proc/driver/nvidia/gpus/0000:{}:00.0/information", bus),
        fmt::format("Model: \t\t T4\nGPU UUID: \t GPU-a{0}f\nDevice Minor: \t {0}\n", minor));
    if (is_open) put(fmt::format("dev/nvidia{}", minor), "");
  }
  Allowance allowance(const std::map<std::string, std::string>& environment = {}) const {
    return find_allowance(root.path(), 32, environment);
  }
  void expect(const std::map<std::string, std::string>& environment, unsigned cpus,
              unsigned gibibytes) const {
    EXPECT_EQ(allowance(environment).cpus, cpus);
    EXPECT_EQ(allowance(environment).memory, gibibytes * gibibyte);
  }

  TemporaryDirectory root;
};

TEST_F(MockHost, TheTightestCgroupAboveTheProcessLimitsIt) {
  expect({}, 32, 64);
  put("proc/self/cgroup", "0::/a/b\n");
  put("proc/self/mountinfo", "30 1 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n");
  put("cg/a/cpu.max", "650000 100000\n");
  put("cg/a/memory.max", "max\n");
  put("cg/a/b/cpu.max", "max 100000\n");
  put("cg/a/b/memory.high", std::to_string(8 * gibibyte));
  expect({}, 6, 8);
  EXPECT_EQ(allowance().cgroup, root / "cg/a/b");
}

TEST_F(MockHost, CgroupsOfVersion1CountAlsoWithinAContainer) {
  put("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/x\n3:cpu,cpuacct:/docker/x\n");
  put("proc/self/mountinfo",
      "29 1 0:25 / /set rw - cgroup cgroup rw,cpuset\n30 1 0:26 /docker/x /cpu rw - cgroup cgroup "
      "rw,cpu,cpuacct\n"
      "31 1 0:27 /docker/x /memory rw - cgroup cgroup rw,memory\n");
  put("cpu/cpu.cfs_period_us", "100000\n");
  put("cpu/cpu.cfs_quota_us", "-1\n");
  put("memory/memory.limit_in_bytes", "9223372036854771712\n");
  expect({}, 32, 64);
  put("cpu/cpu.cfs_quota_us", "50000\n");
  put("memory/memory.limit_in_bytes", std::to_string(2 * gibibyte));
  expect({}, 1, 2);
}

TEST_F(MockHost, ABatchAllocationIsAllThatItMayUse) {
  std::map<std::string, std::string> slurm{{"SLURM_JOB_ID", "7"}, {"SLURM_CPUS_ON_NODE", "8"}};
  expect(slurm, 8, 64);
  slurm.insert({{"SLURM_CPUS_PER_TASK", "2"}, {"SLURM_MEM_PER_NODE", "16384"}});
  expect(slurm, 8, 16);
  slurm.insert({{"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_STEP_NUM_NODES", "1"}});
  expect(slurm, 2, 4);
  expect({{"SLURM_JOB_ID", "7"}, {"SLURM_CPUS_ON_NODE", "3"}, {"SLURM_MEM_PER_CPU", "1024"}}, 3, 3);
  put("ad", "TotalCpus = 32\nCpus = 4\nDetectedMemory = 65536\nMemory = 2048\n");
  expect({{"_CONDOR_MACHINE_AD", root / "ad"}}, 4, 2);
}

TEST_F(MockHost, GpusAreNumberedByBusAmongThoseThatMayBeUsed) {
  install_gpu(17, 2);
  install_gpu(18, 0, false);
  install_gpu(65, 1);
  const std::vector<Gpu> both{{"0", "GPU-a2f", "/dev/nvidia2"}, {"1", "GPU-a1f", "/dev/nvidia1"}};
  EXPECT_EQ(allowance().gpus, both);
  EXPECT_EQ(allowance({{"CUDA_VISIBLE_DEVICES", "1,-1,0"}}).gpus, std::vector{both[1]});
  EXPECT_EQ(allowance({{"CUDA_VISIBLE_DEVICES", "GPU-a2"}}).gpus.at(0).device, "/dev/nvidia2");
  EXPECT_TRUE(allowance({{"CUDA_VISIBLE_DEVICES", ""}}).gpus.empty());
  EXPECT_TRUE(allowance({{"SLURM_JOB_ID", "7"}}).gpus.empty());
}

TEST_F(MockHost, InputDevicesAndLastingLoadAreSignsOfLife) {
  int ticks = 0;
  int busy = 0;
  PresenceGauge gauge(root.path(), {0});
  const auto after_a_second = [&](int load) {
    ticks += 100;
    busy += load;
    put("proc/stat", fmt::format("cpu 0\ncpu0 {} 0 0 {} 0 0 0 0\n", busy, ticks - busy));
    return gauge.read();
  };
  const std::string usb = "sys/bus/usb/drivers/usbhid/";
  put(usb + "1-1:1.0/bInterfaceProtocol", "02\n");
  EXPECT_TRUE(after_a_second(0));
  EXPECT_FALSE(after_a_second(10));
  put(usb + "urbnum", "5\n");
  EXPECT_TRUE(after_a_second(0));
  put("proc/interrupts", " 0:  900  1  IO-APIC 2-edge  timer\n");
  EXPECT_FALSE(after_a_second(0));
  put("proc/interrupts", " 1:  9  1  IO-APIC 1-edge  i8042\n");
  EXPECT_TRUE(after_a_second(0));
  put("dev/pts/3", "");
  EXPECT_TRUE(after_a_second(0));
  EXPECT_FALSE(after_a_second(90));
  EXPECT_TRUE(after_a_second(90));
  EXPECT_FALSE(after_a_second(0));
}

TEST_F(MockHost, ACgroupIsTakenOverOnlyIfItControlsMemoryAndHoldsNoOneElse) {
  const std::string self = fmt::format("{}\n", getpid());
  put("own/cgroup.procs", self);
  put("own/cgroup.controllers", "cpu pids\n");
  EXPECT_EQ(take_over_cgroup(root / "own", gibibyte), "");
  put("own/cgroup.controllers", "cpu memory\n");
  put("own/cgroup.procs", "1\n" + self);
  EXPECT_EQ(take_over_cgroup(root / "own", gibibyte), "");
  EXPECT_FALSE(std::filesystem::exists(root / "own/node"));
  put("own/cgroup.procs", self);
  EXPECT_EQ(take_over_cgroup(root / "own", gibibyte), root / "own/tasks");
  EXPECT_EQ(read_file(root / "own/node/cgroup.procs") + '\n', self);
  EXPECT_EQ(read_file(root / "own/tasks/cgroup.subtree_control"), "+memory");
  EXPECT_EQ(std::stoull(read_file(root / "own/tasks/memory.max")) >> 20, 1024 + 128 + 8);
}

TEST_F(MockHost, AKillInTheKeepersCgroupIsTheRunsOwnButNotTheNextOnes) {
  KeeperCgroup cgroup(root.path());
  const StartProcess order{.limits = {.memory = 100 << 20},
                           .memory_terms = {gibibyte, cgroup.limit_to(100 << 20)}};
  const std::string folder = order.memory_terms.cgroup;
  EXPECT_EQ(read_file(folder + "/cgroup.procs"), std::to_string(getpid()));
  EXPECT_EQ(std::stoull(read_file(folder + "/memory.max")) >> 20, 100 + 8);
  MemoryWatch watch(order);
  watch.start({});
  EXPECT_FALSE(watch.was_killed_by_kernel({.signal = SIGKILL}));
  write_file(folder + "/memory.events", "max 7\noom 1\noom_kill 1\n");
  EXPECT_TRUE(watch.weigh({}));
  EXPECT_EQ(watch.explain(104 << 20), "its limit was 100 MiB and its peak 104 MiB");
  MemoryWatch next(order);
  next.start({});
  EXPECT_FALSE(next.weigh({}));
}

struct MemoryGuardTest : testing::Test {
  using Orders = std::map<RunKey, std::uint64_t>;
  static RunKey run(std::uint64_t number) { return {{}, number}; }
  Orders note(std::uint64_t number, std::uint64_t gibibytes, bool is_reserved = false) {
    return guard.note(run(number), {number, gibibytes * gibibyte, is_reserved}, host);
  }

  HostMemory host{20 * gibibyte, 10 * gibibyte};
  MemoryGuard guard{10 * gibibyte};
};

TEST_F(MemoryGuardTest, TheLargestTaskWithoutALimitMakesRoomAndOnlyOnce) {
  EXPECT_EQ(note(1, 4), Orders());
  EXPECT_EQ(note(2, 1), Orders());
  EXPECT_EQ(note(3, 6, true), (Orders{{run(1), 3 * gibibyte}}));
  EXPECT_EQ(note(2, 2), Orders());
  guard.forget(run(1));
  EXPECT_EQ(note(2, 4), Orders());
  EXPECT_EQ(note(2, 5), (Orders{{run(2), 4 * gibibyte}}));
}

TEST_F(MemoryGuardTest, AHostThatOthersHaveFilledEndsALargeTaskButNoSmallOne) {
  host.available = 0;
  EXPECT_EQ(guard.note(run(1), {1, 50 << 20}, host), Orders());
  EXPECT_EQ(note(2, 3), (Orders{{run(2), 2 * gibibyte}}));
}

TEST(GpuRack, LendsEachGpuOnceAndNamesItByUuidToAGuest) {
  GpuRack rack({{"0", "GPU-a", "/dev/nvidia1"}, {"1", "GPU-b", "/dev/nvidia0"}});
  StartProcess own{.gpus = 1};
  StartProcess guest{.persona = {true}, .gpus = 2};
  ASSERT_TRUE(rack.lend({{}, 1}, own));
  EXPECT_THAT(own.environment, testing::Contains("CUDA_VISIBLE_DEVICES=0"));
  EXPECT_EQ(own.devices, std::vector<std::string>{"/dev/nvidia1"});
  EXPECT_FALSE(rack.lend({{}, 2}, guest));
  rack.take_back({{}, 1});
  ASSERT_TRUE(rack.lend({{}, 2}, guest));
  EXPECT_THAT(guest.environment, testing::Contains("CUDA_VISIBLE_DEVICES=GPU-a,GPU-b"));
}

}  // namespace
}  // namespace souk::test
