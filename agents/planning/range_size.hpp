// How many tasks one task agent takes along.
#pragma once

#include <algorithm>
#include <cstdint>

#include "platform/core/time.hpp"

namespace souk {

/// Enough to keep `slots` busy for `stretch` half seconds, so that one journey covers thousands of short
/// tasks and long ones travel singly. Near the end of a job ranges shrink with `fair_share`, the node's part
/// of what is left, so that all nodes finish together. `mean_run_time` is zero while it is unknown.
inline std::uint64_t range_size(Duration mean_run_time, std::uint32_t slots, std::uint64_t fair_share,
                                std::uint64_t stretch = 1) {
  constexpr std::uint64_t largest = 4096;
  if (mean_run_time == 0s) return 1;
  const auto tasks_in = [&](Duration time) {
    return static_cast<std::uint64_t>(time * slots * stretch / mean_run_time);
  };
  const std::uint64_t worth_a_journey = std::min(fair_share, tasks_in(100ms));
  return std::clamp<std::uint64_t>(std::min(tasks_in(500ms), std::max(fair_share / 2, worth_a_journey)), 1,
                                   largest);
}

}  // namespace souk
