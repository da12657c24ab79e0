// Runs a scenario under one policy, and counts the deadlines that it misses.
#pragma once

#include <array>
#include <string_view>

#include "tools/sim/market/scenario.hpp"

namespace souk::sim {

enum class PolicyKind : std::uint8_t { market, round_robin, fcfs, edf, edf_no_pause };
inline constexpr std::array<std::string_view, 5> policy_names{"market", "round-robin", "fcfs", "edf",
                                                              "edf-no-pause"};

struct MarketFigures {
  double missed_share = 0;
  /// In the order of `all_classes`. 0 for a class with no jobs.
  std::array<double, all_classes.size()> missed_share_by_class{};
  /// A job's time from arrival to its end, over its run time at speed 1.
  double slowdown_mean = 0;
  /// The work done, over what the grid could have done until the last job ended.
  double utilisation = 0;
};

/// The scenario must have jobs.
MarketFigures run_scenario(const Scenario& scenario, PolicyKind kind);

}  // namespace souk::sim
