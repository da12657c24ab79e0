// Turns a bare container into a node of the grid. The daemon and the simulator both start nodes with this.
#pragma once

#include <functional>

#include "agents/job/needs.hpp"
#include "platform/container/container.hpp"

namespace souk {

struct Staff {
  /// Whether every task agent and pilot has left.
  std::function<bool()> is_vacant;
  /// Whether the node has come to the end of its lifetime or its idle time, and may stop.
  std::function<bool()> has_left;
};

/// Services must be attached first, and the container restored afterwards.
Staff staff_node(Container& container, Roster& roster, const NodeProfile& profile);

}  // namespace souk
