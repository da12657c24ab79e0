// Reads from /proc how much of the host is used by anything but tasks.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "platform/host/host_protocol.hpp"

namespace souk {

class HostGauge {
 public:
  /// `cores` are the numbers of those to watch. A reading covers more than `shortest`.
  HostGauge(std::filesystem::path proc, std::set<unsigned> cores, Duration shortest = 3s)
      : proc_(std::move(proc)), cores_(std::move(cores)), shortest_(shortest) {}

  /// Nothing the first time, and when too few clock ticks have passed to tell.
  std::optional<HostUse> read();

 private:
  struct Ticks {
    std::int64_t busy = 0;
    std::int64_t all = 0;
    /// The part of `busy` that is no process's.
    std::int64_t overhead = 0;
  };
  struct Tasks {
    /// For each node's nursery, with all that descend from it, living or reaped.
    std::map<pid_t, std::int64_t> ticks;
    /// For each node's own process.
    std::map<pid_t, std::int64_t> node_ticks;
    std::uint64_t memory = 0;
  };
  /// The inode tells a process from a later holder of its id.
  using Process = std::pair<pid_t, ino_t>;

  Ticks read_ticks() const;
  Tasks read_tasks();

  std::filesystem::path proc_;
  std::set<unsigned> cores_;
  Duration shortest_;
  std::optional<Ticks> ticks_;
  Tasks tasks_;
  /// A process is not read again once it has twice been no task. Once is no proof: its parent may have just
  /// ended.
  std::map<Process, int> times_a_stranger_;
};

}  // namespace souk
