// Questions to the service that measures the host.
#pragma once

#include "platform/core/time.hpp"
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
  /// The cores that tasks kept busy, and the part of `load` that is the nodes' own work.
  double task_load = 0;
  double node_load = 0;
  SOUK_MESSAGE(HostUse, cores, memory, load, free_memory, task_load, node_load)

  double others_load() const { return load - node_load; }
};

/// Answered by CoreSpeed, after some milliseconds of work.
struct MeasureSpeed {
  SOUK_MESSAGE(MeasureSpeed)
};

struct CoreSpeed {
  /// 1 for a usual core. Other work on the host can only lower it.
  double speed = 1;
  SOUK_MESSAGE(CoreSpeed, speed)
};

inline constexpr Duration presence_interval = 1s;

/// Answered by Presence. To be asked in every `presence_interval`.
struct AskPresence {
  SOUK_MESSAGE(AskPresence)
};

struct Presence {
  /// Whether someone has typed, pointed or computed since the last answer.
  bool is_active = false;
  SOUK_MESSAGE(Presence, is_active)
};

}  // namespace souk
