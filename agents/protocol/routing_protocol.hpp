// What routers tell each other. docs/routing.md describes the protocol.
#pragma once

#include "agents/protocol/market_protocol.hpp"
#include "routing/atlas.hpp"
#include "routing/path.hpp"

namespace souk {

inline constexpr Duration registration_interval = 2s;
inline constexpr Duration registration_lifetime = 7s;

/// The nodes from one node up to the top of its measured hierarchy, each with the delay to the next.
/// It tells a scout how to get there.
using Locator = std::vector<Hop>;

/// To the router and standby of a named cluster, which answer Registered; and from a resource agent to its
/// node's cluster agent.
struct Register {
  /// The sender's cluster; empty if that has no name.
  std::string cluster;
  Summary summary;
  SOUK_MESSAGE(Register, cluster, summary)
};

struct Registered {
  SOUK_MESSAGE(Registered)
};

/// Carries a query to at most `reach` nodes. A buyer hands it to its own node's cluster agent.
///
/// Each router tries each of its branches once for an attempt, and passes up the reach that is left. That is
/// both how a request climbs and how it backs out of a summary that misled it.
struct Seek {
  enum class Course : std::uint8_t { up, down, pulled };

  Query query;
  std::uint32_t reach = 0;
  /// Successive attempts take the router and the standby of a named cluster in turn.
  std::uint64_t attempt = 0;
  Course course = Course::up;
  /// Going up: the cluster that it comes out of, if that has a name.
  std::string searched;
  /// The receiver's level in the measured hierarchy; its highest if not given.
  std::optional<std::uint32_t> level;
  Locator buyer;
  SOUK_MESSAGE(Seek, query, reach, attempt, course, searched, level, buyer)
};
constexpr Seek::Course last_of(Seek::Course /*any*/) { return Seek::Course::pulled; }

/// Goes only by a direct connection, as do Pong and Gossip.
struct Ping {
  Instant sent;
  /// From a first round, which may have had to wait for the connection to be made.
  std::optional<Duration> earlier;
  SOUK_MESSAGE(Ping, sent, earlier)
};

struct Pong {
  Ping ping;
  std::uint32_t level = 0;
  NodeId place{};
  /// Routers to try: its own if it is a plain member, or else those that it has links to.
  std::vector<NodeId> hints;
  SOUK_MESSAGE(Pong, ping, level, place, hints)
};

/// Over a link between two routers.
struct Gossip {
  bool wanted = false;
  /// The sender has dropped the link.
  bool parting = false;
  Duration delay{};
  NodeId place{};
  std::vector<Beacon> beacons;
  std::optional<NodeId> hint;
  SOUK_MESSAGE(Gossip, wanted, parting, delay, place, beacons, hint)
};

/// From a node to the router one level above it, hop by hop. Answered by Enrolled.
struct Enrol {
  NodeId parent{};
  /// The sender's.
  std::uint32_t level = 0;
  /// Nothing if it is leaving.
  std::optional<Summary> summary;
  /// From the sender to the node before the receiver.
  std::vector<Hop> trail;
  SOUK_MESSAGE(Enrol, parent, level, summary, trail)
};

struct Enrolled {
  std::uint32_t level = 0;
  /// False if the sender is not, or is no longer, a router of that level.
  bool accepted = false;
  std::vector<Hop> trail;
  /// The router's own.
  Locator locator;
  /// The member that takes over if the router falls silent.
  std::optional<NodeId> standby;
  std::vector<NodeId> hints;
  SOUK_MESSAGE(Enrolled, level, accepted, trail, locator, standby, hints)
};

/// Splits a cluster: `router` is to start another, and the other receivers to join it if it is near enough.
struct Split {
  std::uint32_t level = 0;
  NodeId router{};
  /// Routers are to join it however far it is.
  bool insists = false;
  SOUK_MESSAGE(Split, level, router, insists)
};

/// Goes hop by hop from a node that a query has reached to the buyer, noting the links on the way.
struct Scout {
  Query query;
  Locator buyer;
  std::vector<Crossing> crossings;
  SOUK_MESSAGE(Scout, query, buyer, crossings)
};

/// To a cluster agent. Answered by RoutingTable.
struct AskRoutingTable {
  SOUK_MESSAGE(AskRoutingTable)
};

struct RoutingTable {
  std::uint32_t level = 0;
  /// Summaries, links and routes.
  std::uint64_t entries = 0;
  bool has_parent = false;
  SOUK_MESSAGE(RoutingTable, level, entries, has_parent)
};

/// To the tracer. Answered by Traced, as soon as `reach` offers are in or else after `patience`.
struct Trace {
  Needs needs;
  std::optional<Rate> bid;
  std::uint32_t reach = 1;
  Duration patience{};
  SOUK_MESSAGE(Trace, needs, bid, reach, patience)
};

struct Traced {
  std::map<NodeId, Offer> offers;
  SOUK_MESSAGE(Traced, offers)
};

}  // namespace souk
