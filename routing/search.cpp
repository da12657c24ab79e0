#include "routing/search.hpp"

#include <algorithm>
#include <numeric>

namespace souk {

std::vector<std::uint32_t> share_reach(std::span<const Summary* const> branches,
                                       const Requirements& requirements, std::uint32_t reach) {
  std::vector<std::size_t> order(branches.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    return std::pair(branches[index]->free_cores < requirements.cpus, branches[index]->lowest_price);
  });
  std::vector<std::uint32_t> parts(branches.size());
  for (const std::size_t index : order) {
    if (!branches[index]->may_fit(requirements)) continue;
    parts[index] = std::min(reach, branches[index]->nodes);
    reach -= parts[index];
  }
  return parts;
}

}  // namespace souk
