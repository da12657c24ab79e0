// The text that Prometheus reads from /metrics.
#pragma once

#include "tools/dashboard/job_index.hpp"
#include "tools/dashboard/live_grid.hpp"

namespace souk::dashboard {

/// What could not be found out is left out. `accounts` is as `souk accounts --json` has it.
std::string format_metrics(const LiveGrid::Snapshot& live, const std::optional<JobIndex::Totals>& jobs,
                           const std::optional<Json>& accounts);

}  // namespace souk::dashboard
