// Names a run among all those of a node.
#pragma once

#include <cstdint>
#include <utility>

#include "platform/core/address.hpp"

namespace souk {

/// The agent that asked for it, and that agent's number for it.
using RunKey = std::pair<Address, std::uint64_t>;

}  // namespace souk
