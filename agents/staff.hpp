// Turns a bare container into a node of the grid. The daemon and the simulator both start nodes with this.
#pragma once

#include <functional>

#include "agents/job/needs.hpp"
#include "platform/container/container.hpp"

namespace souk {

/// Services must be attached first, and the container restored afterwards.
/// Returns a function that tells whether every task agent has left.
std::function<bool()> staff_node(Container& container, Roster& roster, const NodeProfile& profile);

}  // namespace souk
