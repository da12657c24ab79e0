// What this process may really use of its host: by its affinity, its cgroups and its batch allocation.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "platform/host/gpus.hpp"

namespace souk {

struct Allowance {
  std::uint32_t cpus = 0;
  std::uint64_t memory = 0;
  std::vector<Gpu> gpus;
  /// Whether Slurm or HTCondor has set this part of the host aside for the process.
  bool is_allocated = false;
  /// The folder of its cgroup in version 2, if that is mounted.
  std::filesystem::path cgroup;
};

/// The numbers of the cores that this process may run on.
std::set<unsigned> allowed_cores();

/// For a process with so many allowed cores and that environment. `root` is / but in tests.
Allowance find_allowance(const std::filesystem::path& root, std::uint32_t cores,
                         const std::map<std::string, std::string>& environment);

/// The part of so much memory that is left to the system and the node itself.
std::uint64_t headroom_in(std::uint64_t memory);

}  // namespace souk
