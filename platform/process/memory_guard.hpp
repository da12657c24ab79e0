// Keeps a node's tasks together within its memory, and the host from running out because of them.
//
// Tasks with no limit of their own share what the others do not use. When that runs short, the largest goes.
#pragma once

#include <map>

#include "platform/process/process_protocol.hpp"
#include "platform/process/run_key.hpp"

namespace souk {

struct HostMemory {
  std::uint64_t total = 0;
  std::uint64_t available = 0;
};

HostMemory read_host_memory();

class MemoryGuard {
 public:
  explicit MemoryGuard(std::uint64_t pool) : pool_(pool) {}

  /// Returns the runs that must shed memory, each with the most that it may keep.
  std::map<RunKey, std::uint64_t> note(const RunKey& run, const MemoryInUse& use, const HostMemory& host);
  void forget(const RunKey& run) { holders_.erase(run); }

 private:
  struct Holder {
    MemoryInUse use;
    /// Its memory is as good as free, unless it reports again.
    bool is_told = false;
  };

  std::uint64_t excess(const HostMemory& host) const;

  std::uint64_t pool_;
  std::map<RunKey, Holder> holders_;
};

}  // namespace souk
