// Has the kernel enforce memory limits, where a cgroup of version 2 is delegated to the node.
//
// The node moves to `node` within that cgroup, and each keeper to one of its own within `tasks`. A task is
// born in its keeper's, so no process moves when it starts.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>

namespace souk {

/// Returns the folder `tasks`; empty unless `own` holds only this process, may be written and controls
/// memory.
std::string take_over_cgroup(const std::filesystem::path& own, std::uint64_t memory_pool);

class KeeperCgroup {
 public:
  /// Moves this process into a new cgroup in `tasks`, unless that is empty.
  explicit KeeperCgroup(const std::string& tasks);

  /// Returns the cgroup's folder; empty if it has none, or the limit could not be set.
  std::string limit_to(std::uint64_t bytes);

 private:
  std::string folder_;
  std::uint64_t limit_ = 0;
};

void remove_keeper_cgroup(const std::string& tasks, pid_t keeper);

}  // namespace souk
