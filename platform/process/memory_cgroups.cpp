#include "platform/process/memory_cgroups.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/host/allowance.hpp"
#include "platform/host/kernel_files.hpp"

namespace souk {
namespace {

/// For the keeper itself, and a guest's second one.
constexpr std::uint64_t memory_of_keepers = 8 << 20;

/// A guest's keeper reads its counters as another user.
bool make_cgroup(const std::filesystem::path& folder) {
  return (mkdir(folder.c_str(), 0755) == 0 || errno == EEXIST) && chmod(folder.c_str(), 0755) == 0;
}

bool enter_cgroup(const std::filesystem::path& folder) {
  return make_cgroup(folder) && write_kernel_file(folder / "cgroup.procs", std::to_string(getpid()));
}

bool set_memory_limit(const std::filesystem::path& folder, std::uint64_t bytes) {
  return write_kernel_file(folder / "memory.max", std::to_string(bytes + memory_of_keepers));
}

std::string folder_of_keeper(const std::string& tasks, pid_t keeper) {
  return fmt::format("{}/{}", tasks, keeper);
}

}  // namespace

std::string take_over_cgroup(const std::filesystem::path& own, std::uint64_t memory_pool) {
  if (own.empty() ||
      std::ranges::count(split_at(read_kernel_file(own / "cgroup.controllers"), " \n"), "memory") == 0 ||
      read_kernel_file(own / "cgroup.procs") != fmt::format("{}\n", getpid()))
    return {};
  const std::filesystem::path tasks = own / "tasks";
  // The node's guard is to act first, since it knows which tasks have reserved their memory.
  const std::uint64_t backstop = memory_pool + headroom_in(memory_pool) / 2;
  // A cgroup can hand a controller down only while it holds no process.
  if (!enter_cgroup(own / "node") || !write_kernel_file(own / "cgroup.subtree_control", "+memory") ||
      !make_cgroup(tasks) || !write_kernel_file(tasks / "cgroup.subtree_control", "+memory") ||
      !set_memory_limit(tasks, backstop))
    return {};
  // Or a task at its limit would go on in swap. A kernel without swap has no such file.
  write_kernel_file(tasks / "memory.swap.max", "0");
  return tasks;
}

KeeperCgroup::KeeperCgroup(const std::string& tasks) {
  if (!tasks.empty() && enter_cgroup(folder_of_keeper(tasks, getpid())))
    folder_ = folder_of_keeper(tasks, getpid());
}

std::string KeeperCgroup::limit_to(std::uint64_t bytes) {
  if (folder_.empty()) return {};
  // What earlier tasks have left in /dev/shm stays charged to this cgroup.
  bytes += number_after(read_kernel_file(folder_ + "/memory.stat"), "shmem ");
  if (bytes != limit_ && !set_memory_limit(folder_, bytes)) return {};
  limit_ = bytes;
  return folder_;
}

void remove_keeper_cgroup(const std::string& tasks, pid_t keeper) {
  if (!tasks.empty()) rmdir(folder_of_keeper(tasks, keeper).c_str());
}

}  // namespace souk
