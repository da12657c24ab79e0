// What routers are told.
#pragma once

#include "agents/protocol/market_protocol.hpp"
#include "routing/summary.hpp"

namespace souk {

inline constexpr Duration registration_interval = 2s;
inline constexpr Duration registration_lifetime = 7s;

/// From a resource agent, or from the router of a cluster one level down. Answered by Registered.
struct Register {
  /// The sender's cluster; empty for a resource agent.
  std::string cluster;
  Summary summary;
  SOUK_MESSAGE(Register, cluster, summary)
};

struct Registered {
  SOUK_MESSAGE(Registered)
};

/// Carries a query to at most `reach` nodes. It climbs while it has reach left, and never climbs again once
/// it has descended, so it cannot loop. A buyer hands it to its own node's resource agent.
struct Seek {
  Query query;
  std::uint32_t reach = 0;
  /// Successive attempts take router and standby in turn.
  std::uint32_t attempt = 0;
  bool climbing = true;
  /// The cluster that it has climbed out of.
  std::string searched;
  SOUK_MESSAGE(Seek, query, reach, attempt, climbing, searched)
};

}  // namespace souk
