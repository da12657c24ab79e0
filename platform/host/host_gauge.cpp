#include "platform/host/host_gauge.hpp"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "platform/host/kernel_files.hpp"
#include "platform/process/keeper.hpp"

namespace souk {
namespace {

constexpr Duration clock_tick = 10ms;
constexpr int proof_of_stranger = 2;

struct ProcessStat {
  bool is_keeper = false;
  pid_t parent = 0;
  std::int64_t ticks = 0;
  /// Without those of its reaped children.
  std::int64_t own_ticks = 0;
};

std::optional<ProcessStat> parse_stat(const std::string& text) {
  // The name, in parentheses, may hold any character.
  const std::size_t name_begin = text.find('(') + 1;
  const std::size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  std::istringstream rest(text.substr(name_end + 1));
  char state = 0;
  // From the parent's id to the four times: its own and its reaped children's, in user and in kernel mode.
  std::array<std::int64_t, 14> fields{};
  rest >> state;
  for (std::int64_t& field : fields) rest >> field;
  return ProcessStat{
      text.substr(name_begin, name_end - name_begin) == keeper_name, static_cast<pid_t>(fields.front()),
      std::accumulate(fields.end() - 4, fields.end(), std::int64_t{0}), fields[10] + fields[11]};
}

/// The highest keeper above the process, or the process itself; 0 if there is none.
pid_t nursery_of(pid_t process, const std::map<pid_t, ProcessStat>& seen) {
  pid_t nursery = 0;
  for (std::size_t steps = seen.size(); steps > 0 && seen.contains(process); --steps) {
    if (seen.at(process).is_keeper) nursery = process;
    process = seen.at(process).parent;
  }
  return nursery;
}

/// Pages of files are left out, since the kernel counts those as available already.
std::uint64_t private_memory(const std::filesystem::path& statm) {
  std::uint64_t size = 0;
  std::uint64_t resident = 0;
  std::uint64_t shared = 0;
  std::ifstream(statm) >> size >> resident >> shared;
  return (resident - std::min(resident, shared)) * sysconf(_SC_PAGESIZE);
}

std::int64_t ticks_gained(const std::map<pid_t, std::int64_t>& now, std::map<pid_t, std::int64_t>& before) {
  std::int64_t gained = 0;
  for (const auto& [process, ticks] : now) gained += std::max<std::int64_t>(0, ticks - before[process]);
  return gained;
}

}  // namespace

HostGauge::Ticks HostGauge::read_ticks() const {
  Ticks ticks;
  std::ifstream file(proc_ / "stat");
  std::string line;
  // The first line is the sum of the others.
  std::getline(file, line);
  while (std::getline(file, line) && line.starts_with("cpu")) {
    std::istringstream words(line.substr(3));
    unsigned core = 0;
    // User, nice, system, idle, waiting for I/O, two kinds of interrupt, and stolen by the hypervisor.
    std::array<std::int64_t, 8> times{};
    words >> core;
    for (std::int64_t& time : times) words >> time;
    if (!cores_.contains(core)) continue;
    const std::int64_t all = std::accumulate(times.begin(), times.end(), std::int64_t{0});
    ticks.all += all;
    ticks.overhead += times[5] + times[6] + times[7];
    ticks.busy += all - times[3] - times[4];
  }
  return ticks;
}

HostGauge::Tasks HostGauge::read_tasks() {
  std::map<Process, int> strangers;
  std::map<pid_t, ProcessStat> seen;
  std::vector<Process> open_cases;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(proc_.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const Process process(static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10)), entry->d_ino);
    if (process.first == 0) continue;
    if (times_a_stranger_[process] >= proof_of_stranger) {
      strangers[process] = proof_of_stranger;
    } else if (const auto stat = parse_stat(read_kernel_file(proc_ / entry->d_name / "stat"))) {
      seen[process.first] = *stat;
      open_cases.push_back(process);
    }
  }
  Tasks tasks;
  for (const auto& [process, stat] : seen) {
    if (stat.is_keeper && nursery_of(process, seen) == process && seen.contains(stat.parent))
      tasks.node_ticks[stat.parent] = seen.at(stat.parent).own_ticks;
  }
  for (const Process& process : open_cases) {
    if (const pid_t nursery = nursery_of(process.first, seen); nursery != 0) {
      tasks.ticks[nursery] += seen.at(process.first).ticks;
      tasks.memory += private_memory(proc_ / std::to_string(process.first) / "statm");
    } else if (!tasks.node_ticks.contains(process.first)) {
      strangers[process] = times_a_stranger_[process] + 1;
    }
  }
  times_a_stranger_ = std::move(strangers);
  return tasks;
}

std::optional<HostUse> HostGauge::read() {
  const Ticks now = read_ticks();
  const auto cores = static_cast<std::uint32_t>(cores_.size());
  // The sum falls when a core is taken offline.
  const bool starts_afresh = !ticks_ || now.all < ticks_->all;
  if (!starts_afresh && now.all - ticks_->all <= shortest_ / clock_tick * cores) return std::nullopt;
  const Ticks before = std::exchange(ticks_, now).value_or(now);
  Tasks earlier = std::exchange(tasks_, read_tasks());
  if (starts_afresh) return std::nullopt;
  const auto in_cores = [&](std::int64_t ticks) {
    return cores * std::clamp(double(ticks) / double(now.all - before.all), 0.0, 1.0);
  };
  const std::int64_t of_tasks = ticks_gained(tasks_.ticks, earlier.ticks);
  const double load = in_cores(now.busy - before.busy - of_tasks);
  const std::string meminfo = read_kernel_file(proc_ / "meminfo");
  const std::uint64_t memory = 1024 * number_after(meminfo, "MemTotal:");
  return HostUse{cores,
                 memory,
                 load,
                 std::min(memory, 1024 * number_after(meminfo, "MemAvailable:") + tasks_.memory),
                 in_cores(of_tasks),
                 std::min(load, in_cores(ticks_gained(tasks_.node_ticks, earlier.node_ticks) + now.overhead -
                                         before.overhead))};
}

}  // namespace souk
