// What buyers and resource agents tell each other.
#pragma once

#include <limits>

#include "agents/job/needs.hpp"
#include "agents/protocol/batch_state.hpp"
#include "agents/protocol/kinds.hpp"
#include "market/credits.hpp"
#include "market/forecast.hpp"
#include "market/mandate.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

inline constexpr Duration query_interval = 2s;
inline constexpr Duration query_lifetime = 7s;

/// A router that a query has passed.
struct Waypoint {
  NodeId node{};
  /// The named cluster that it routes for, or within.
  std::string cluster;
  /// In that cluster's measured hierarchy; 0 for the named cluster's own router.
  std::uint32_t level = 0;
  SOUK_FIELDS(node, cluster, level)
  bool operator==(const Waypoint&) const = default;
};

/// How a query came to a node.
struct Way {
  std::vector<Waypoint> routers;
  /// From the buyer, for when the two cannot connect.
  std::vector<NodeId> relays;
  SOUK_FIELDS(routers, relays)
};

/// Asks a resource agent for an Offer now, and for another whenever it changes during `query_lifetime`.
struct Query {
  Address buyer;
  std::uint64_t token = 0;
  Needs needs;
  std::optional<Rate> bid;
  Way way;
  /// A job that sets its own bids, and is no rival of its own.
  JobId job;
  SOUK_MESSAGE(Query, buyer, token, needs, bid, way, job)
};

struct Offer {
  std::uint64_t token = 0;
  /// Why the node will not take such tasks; empty if it will.
  std::string problem;
  Capacity capacity;
  /// The cores that jobs from other homes want. The buyer knows its own.
  double wanted_by_others = 0;
  /// The price once the buyer has joined in.
  double price = 0;
  Duration lease{};
  Way way;
  double floor = 0;
  /// The most cores whose floor the buyer's bid pays.
  double affordable = std::numeric_limits<double>::max();
  Rate default_bid;
  Rivals rivals;
  HostOutlook outlook;
  /// As `wanted_by_others`.
  std::uint64_t gpus_wanted_by_others = 0;
  /// For a node with a lifetime: how much longer it runs tasks.
  std::optional<Duration> time_left;
  /// From a gateway that would start pilots for such tasks, whatever its own problem.
  std::optional<BatchState> batch;
  SOUK_MESSAGE(Offer, token, problem, capacity, wanted_by_others, price, lease, way, floor, affordable,
               default_bid, rivals, outlook, gpus_wanted_by_others, time_left, batch)
};

/// From a task agent to its node's resource agent, whenever it changes. Answered by Allotment if need be.
struct Claim {
  NodeId home{};
  std::optional<Rate> bid;
  std::uint32_t cpus = 1;
  std::uint64_t memory = 0;
  /// Tasks that could start now.
  std::uint64_t waiting = 0;
  std::uint32_t running = 0;
  std::uint32_t paused = 0;
  /// Paused for want of a lease: they hold memory and want no cores.
  std::uint32_t stranded = 0;
  bool checkpoints = false;
  std::string account = founding_account;
  /// Asks for a Rivalry whenever that changes.
  bool watches_rivals = false;
  /// As in the task's needs.
  std::string reservation;
  std::uint32_t gpus = 0;
  SOUK_MESSAGE(Claim, home, bid, cpus, memory, waiting, running, paused, stranded, checkpoints, account,
               watches_rivals, reservation, gpus)
  bool operator==(const Claim&) const = default;
};

/// All that a task agent has been charged on this node.
struct Bill {
  Credits at_own_bid;
  Credits at_default;
  SOUK_MESSAGE(Bill, at_own_bid, at_default)
  bool operator==(const Bill&) const = default;

  Credits total() const { return at_own_bid + at_default; }
};

/// What a task agent's job is up against on this node.
struct Rivalry {
  Rivals rivals;
  /// The cores that the job could use here, of those that there are.
  double demand = 0;
  double cores = 0;
  double floor = 0;
  SOUK_MESSAGE(Rivalry, rivals, demand, cores, floor)
  bool operator==(const Rivalry&) const = default;
};

/// The task agent has left the node, or has ended.
struct Release {
  SOUK_MESSAGE(Release)
};

/// The agent resumes, starts or pauses tasks until this many run.
struct Allotment {
  std::uint32_t running = 0;
  /// Others need the memory of one of its tasks: a paused one, or else one beyond `running`.
  bool evict_one = false;
  /// The node's owner has taken cores back, which no bid can buy.
  bool owner_first = false;
  SOUK_MESSAGE(Allotment, running, evict_one, owner_first)
};

/// Tells a task agent to leave. Tasks that cannot checkpoint may finish first, unless `now`.
struct Vacate {
  bool now = false;
  /// The node is about to stop, and cannot wait for a home that does not answer.
  bool stopping = false;
  SOUK_MESSAGE(Vacate, now, stopping)
};

/// Between resource agents: plant a marker in this directory. Answered by MarkerPlanted.
struct AskForMarker {
  PlantMarker request;
  SOUK_MESSAGE(AskForMarker, request)
};

}  // namespace souk
