#include "platform/host/allowance.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "platform/host/kernel_files.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;
using Variables = std::map<std::string, std::string>;

/// Zero stands for no limit.
template <class Number>
void lower_to(Number& amount, std::uint64_t limit) {
  if (limit > 0 && limit < amount) amount = static_cast<Number>(limit);
}

/// 0 for "max", a negative number, or nothing.
std::uint64_t limit_in(const std::string& text) {
  return std::max(0LL, std::strtoll(text.c_str(), nullptr, 10));
}

bool has_item(const std::string& list, const std::string& item) {
  return std::ranges::count(split_at(list, ","), item) > 0;
}

/// In the hierarchy of that controller of version 1 or, if it is empty, in version 2.
fs::path own_cgroup(const std::string& memberships, const std::string& controller) {
  for (const std::string& line : split_at(memberships, "\n")) {
    const std::size_t begin = line.find(':') + 1;
    const std::size_t end = line.find(':', begin);
    const std::string controllers = line.substr(begin, end - begin);
    if (controllers == controller || has_item(controllers, controller)) return line.substr(end + 1);
  }
  return {};
}

/// The folders of the cgroups that hold this process, as far up as it can see, and its own last.
std::vector<fs::path> cgroup_lineage(const fs::path& root, const std::string& controller) {
  const fs::path own = own_cgroup(read_kernel_file(root / "proc/self/cgroup"), controller);
  for (const std::string& line : split_at(read_kernel_file(root / "proc/self/mountinfo"), "\n")) {
    if (line.find(controller.empty() ? " - cgroup2 " : " - cgroup ") == std::string::npos) continue;
    const std::vector<std::string> fields = split_at(line, " ");
    if (fields.size() < 9 || (!controller.empty() && !has_item(fields.back(), controller))) continue;
    // In a container the mount starts part of the way down.
    const fs::path below = own.lexically_relative(fields[3]);
    if (below.empty() || *below.begin() == "..") continue;
    std::vector<fs::path> lineage{root / fs::path(fields[4]).relative_path()};
    for (const fs::path& step : below) {
      if (step != ".") lineage.push_back(lineage.back() / step);
    }
    return lineage;
  }
  return {};
}

/// Part of a core is not sold, unless it is all that there is.
std::uint64_t cores_in_quota(const std::string& quota, const std::string& period) {
  if (limit_in(quota) == 0 || limit_in(period) == 0) return 0;
  return std::max<std::uint64_t>(1, limit_in(quota) / limit_in(period));
}

void apply_cgroups(const fs::path& root, Allowance& allowance) {
  for (const fs::path& folder : cgroup_lineage(root, "cpu")) {
    lower_to(allowance.cpus, cores_in_quota(read_kernel_file(folder / "cpu.cfs_quota_us"),
                                            read_kernel_file(folder / "cpu.cfs_period_us")));
  }
  for (const fs::path& folder : cgroup_lineage(root, "memory"))
    lower_to(allowance.memory, limit_in(read_kernel_file(folder / "memory.limit_in_bytes")));
  for (const fs::path& folder : cgroup_lineage(root, "")) {
    const std::vector<std::string> quota = split_at(read_kernel_file(folder / "cpu.max"), " ");
    if (quota.size() == 2) lower_to(allowance.cpus, cores_in_quota(quota[0], quota[1]));
    for (const char* name : {"memory.max", "memory.high"})
      lower_to(allowance.memory, limit_in(read_kernel_file(folder / name)));
    allowance.cgroup = folder;
  }
}

void apply_slurm(const Variables& environment, Allowance& allowance) {
  if (!environment.contains("SLURM_JOB_ID")) return;
  allowance.is_allocated = true;
  const auto number = [&](const char* name) {
    const auto found = environment.find(name);
    return found == environment.end() ? 0 : limit_in(found->second);
  };
  const std::uint64_t on_node = number("SLURM_CPUS_ON_NODE");
  // A batch script has all that its job has on the host, but each task of an `srun` only its own part.
  const bool shares_host = number("SLURM_STEP_NUM_TASKS") > number("SLURM_STEP_NUM_NODES");
  const std::uint64_t cpus =
      shares_host ? std::max<std::uint64_t>(1, number("SLURM_CPUS_PER_TASK")) : on_node;
  const std::uint64_t per_node = number("SLURM_MEM_PER_NODE") << 20;
  lower_to(allowance.cpus, cpus);
  lower_to(allowance.memory, cpus * (number("SLURM_MEM_PER_CPU") << 20));
  lower_to(allowance.memory, on_node > cpus ? per_node / on_node * cpus : per_node);
}

void apply_condor(const Variables& environment, Allowance& allowance) {
  const auto file = environment.find("_CONDOR_MACHINE_AD");
  if (file == environment.end()) return;
  allowance.is_allocated = true;
  const std::string slot = read_kernel_file(file->second);
  lower_to(allowance.cpus, number_after(slot, "Cpus ="));
  lower_to(allowance.memory, number_after(slot, "Memory =") << 20);
}

/// As CUDA does, it stops at an entry that names no device, such as -1 or NoDevFiles.
std::vector<std::string> visible_devices(const std::string& list) {
  std::vector<std::string> names;
  for (const std::string& name : split_at(list, ", ")) {
    if (!is_gpu_name(name) || std::ranges::count(names, name) > 0) break;
    names.push_back(name);
  }
  return names;
}

}  // namespace

std::set<unsigned> allowed_cores() {
  // A host may have more cores than one set holds.
  std::vector<cpu_set_t> allowed(8);
  const std::size_t bytes = allowed.size() * sizeof(cpu_set_t);
  sched_getaffinity(0, bytes, allowed.data());
  std::set<unsigned> cores;
  for (unsigned core = 0; core < 8 * bytes; ++core) {
    if (CPU_ISSET_S(core, bytes, allowed.data())) cores.insert(core);
  }
  return cores;
}

Allowance find_allowance(const fs::path& root, std::uint32_t cores, const Variables& environment) {
  Allowance allowance{cores, 1024 * number_after(read_kernel_file(root / "proc/meminfo"), "MemTotal:")};
  apply_cgroups(root, allowance);
  apply_slurm(environment, allowance);
  apply_condor(environment, allowance);
  if (const auto visible = environment.find("CUDA_VISIBLE_DEVICES"); visible != environment.end()) {
    allowance.gpus = gpus_named(visible_devices(visible->second), installed_gpus(root));
  } else if (!allowance.is_allocated) {
    allowance.gpus = installed_gpus(root);
  }
  return allowance;
}

std::uint64_t headroom_in(std::uint64_t memory) {
  return std::min(memory / 4, std::clamp(memory / 10, std::uint64_t{256} << 20, std::uint64_t{8} << 30));
}

}  // namespace souk
