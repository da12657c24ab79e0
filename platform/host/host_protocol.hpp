// Questions to the service that measures the host.
#pragma once

#include "platform/delivery/envelope.hpp"

namespace souk {

namespace kinds {
inline constexpr Kind host{10};
}  // namespace kinds

/// Answered by HostUse, unless too little time has passed since the first or the last answered one.
struct MeasureHost {
  SOUK_MESSAGE(MeasureHost)
};

/// The tasks of all the host's nodes are left out: they are no load, and their memory counts as free.
struct HostUse {
  /// Those that this node may run on.
  std::uint32_t cores = 0;
  std::uint64_t memory = 0;
  /// How many of the cores were busy, on average since the last answer.
  double load = 0;
  std::uint64_t free_memory = 0;
  SOUK_MESSAGE(HostUse, cores, memory, load, free_memory)
};

}  // namespace souk
