// The varied nodes of a routing experiment, and what is asked of them.
#pragma once

#include "agents/job/needs.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::sim {

/// From 2 to 128 cores. One in ten has a GPU, one in fifty a licence, and one in a hundred its own
/// instrument.
NodeProfile draw_profile(Random& random, std::size_t number);

/// In equal parts: common needs, a GPU, a licence, what one node alone has, and what probably none has.
Requirements draw_query(Random& random, const std::vector<NodeProfile>& nodes);

}  // namespace souk::sim
