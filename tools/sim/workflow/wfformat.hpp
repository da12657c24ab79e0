// Reads recorded workflow runs in WfCommons' WfFormat 1.5.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/planning/workflow/terms.hpp"

namespace souk::sim {

struct Instance {
  /// Each task takes one core, and the workflow's inputs are on node 0.
  planning::Dag dag;
  /// By task.
  std::vector<std::string> ids;
};

/// Throws Error, naming `file`.
Instance parse_wfformat(const std::string& file, std::string_view text);

}  // namespace souk::sim
