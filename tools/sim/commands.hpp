// The experiments of `souk sim`.
#pragma once

#include <limits>

#include "tools/cli/command_line.hpp"
#include "tools/client/quantities.hpp"

namespace souk::sim {

Command faults_command();
Command routing_command();
Command workflow_command();
Command planning_command();
Command feed_command();
Command market_command();
Command predict_command();
Command reserve_command();
Command forecast_command();

inline std::uint64_t seed_of(const Arguments& arguments) {
  return parse_count("--seed", arguments.value("seed").value_or("1"), 0,
                     std::numeric_limits<std::int64_t>::max());
}

}  // namespace souk::sim
