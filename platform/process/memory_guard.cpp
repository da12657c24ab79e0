#include "platform/process/memory_guard.hpp"

#include <algorithm>

#include "platform/host/allowance.hpp"
#include "platform/host/kernel_files.hpp"

namespace souk {

HostMemory read_host_memory() {
  const std::string meminfo = read_kernel_file("/proc/meminfo");
  return {1024 * number_after(meminfo, "MemTotal:"), 1024 * number_after(meminfo, "MemAvailable:")};
}

std::uint64_t MemoryGuard::excess(const HostMemory& host) const {
  std::uint64_t used = 0;
  std::uint64_t unreserved = 0;
  std::uint64_t available = host.available;
  for (const auto& [run, holder] : holders_) {
    (holder.is_told ? available : used) += holder.use.bytes;
    if (!holder.is_told && !holder.use.is_reserved) unreserved += holder.use.bytes;
  }
  // Half of the headroom is for the system to use, and half must stay free.
  const std::uint64_t reserve = headroom_in(host.total) / 2;
  // Small tasks are not to blame for a host that others have filled, and their end would not save it.
  const std::uint64_t lacking = unreserved < reserve ? 0 : reserve - std::min(reserve, available);
  return std::max(lacking, used - std::min(used, pool_));
}

std::map<RunKey, std::uint64_t> MemoryGuard::note(const RunKey& run, const MemoryInUse& use,
                                                  const HostMemory& host) {
  holders_[run] = {use};
  const auto sheddable = [](const auto& entry) {
    return entry.second.is_told || entry.second.use.is_reserved ? 0 : entry.second.use.bytes;
  };
  std::map<RunKey, std::uint64_t> orders;
  while (const std::uint64_t bytes = excess(host)) {
    auto& largest = *std::ranges::max_element(holders_, {}, sheddable);
    const std::uint64_t held = sheddable(largest);
    if (held == 0) break;
    largest.second.is_told = true;
    orders[largest.first] = held - std::min(held, bytes);
  }
  return orders;
}

}  // namespace souk
