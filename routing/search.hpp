// A router's decision: which of its branches a request goes down.
#pragma once

#include <span>
#include <vector>

#include "routing/summary.hpp"

namespace souk {

/// Shares out `reach`, the number of nodes to ask, among the branches that may fit: first those with free
/// cores, then the cheap ones. Returns each branch's part. A greater reach never asks fewer in any branch.
std::vector<std::uint32_t> share_reach(std::span<const Summary* const> branches,
                                       const Requirements& requirements, std::uint32_t reach);

}  // namespace souk
