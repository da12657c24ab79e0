// How a job that was restored from a backup finds out what the grid has done with it since.
#pragma once

#include "platform/delivery/envelope.hpp"

namespace souk {

/// To the job's own name on another node, so that it follows the trail of a copy that is on the move.
/// Answered by LaterCopy. If there is none it bounces, or comes back to the asker.
struct AskForCopy {
  NodeId asked{};
  /// The asker's. They also tell its answers from those to the same job at an earlier home.
  std::uint32_t hops = 0;
  SOUK_MESSAGE(AskForCopy, asked, hops)
};

struct LaterCopy {
  std::uint32_t askers_hops = 0;
  SOUK_MESSAGE(LaterCopy, askers_hops)
};

/// To the desk. Answered by Clearance once no task can be running under a lease from the job's former self.
struct AskClearance {
  SOUK_MESSAGE(AskClearance)
};

struct Clearance {
  /// A whole lease has passed, so nodes that are silent are waited for no longer.
  bool waited_out = false;
  SOUK_MESSAGE(Clearance, waited_out)
};

}  // namespace souk
