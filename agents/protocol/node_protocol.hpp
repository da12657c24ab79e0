// Questions and orders about nodes.
#pragma once

#include "agents/job/needs.hpp"
#include "agents/protocol/batch_state.hpp"
#include "market/forecast.hpp"
#include "market/rate.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/membership/roster.hpp"

namespace souk {

enum class NodeState : std::uint8_t { up, draining, drained, lost };
constexpr NodeState last_of(NodeState /*any*/) { return NodeState::lost; }

struct Trade {
  double price = 0;
  /// Cores in use.
  double busy = 0;
  std::uint32_t bidders = 0;
  SOUK_FIELDS(price, busy, bidders)
  bool operator==(const Trade&) const = default;
};

/// To a resource agent. Answered by NodeReport.
struct Inquiry {
  std::uint64_t token = 0;
  std::optional<Needs> needs;
  SOUK_MESSAGE(Inquiry, token, needs)
};

struct NodeReport {
  std::uint64_t token = 0;
  NodeState state = NodeState::lost;
  Capacity capacity;
  Labels labels;
  Trade trade;
  std::string version;
  /// Why it would not take tasks with the needs that were asked about.
  std::string problem;
  /// The jobs whose home it still is, while it drains.
  std::uint64_t homes = 0;
  /// What a bid must pay for a core, and the default bid of the account that was asked about.
  double floor = 0;
  Rate default_bid;
  HostOutlook outlook;
  std::vector<std::string> gpu_names;
  /// The GPUs that tasks hold.
  std::uint32_t busy_gpus = 0;
  /// Why its owner has it all, to follow its name in a sentence; empty if not.
  std::string pause;
  /// The cores that its tasks leave to other processes.
  std::uint32_t yielded = 0;
  /// For a node with a lifetime: how much longer it runs tasks.
  std::optional<Duration> time_left;
  std::optional<BatchState> batch;
  /// The bookings whose home it still is, while it drains.
  std::uint64_t bookings = 0;
  SOUK_MESSAGE(NodeReport, token, state, capacity, labels, trade, version, problem, homes, floor, default_bid,
               outlook, gpu_names, busy_gpus, pause, yielded, time_left, batch, bookings)
};

/// To the census agent. Answered by Census.
struct TakeCensus {
  std::optional<Needs> needs;
  /// An answer a second old will do, if it found a node that fits.
  bool may_be_stale = false;
  SOUK_MESSAGE(TakeCensus, needs, may_be_stale)
};

struct Census {
  struct Entry {
    NodeId node{};
    Member member;
    NodeReport report;
    SOUK_FIELDS(node, member, report)
  };
  /// In the order of joining.
  std::vector<Entry> nodes;
  SOUK_MESSAGE(Census, nodes)
};

/// To the census agent. Answered by Members, removed ones included.
struct AskRoster {
  SOUK_MESSAGE(AskRoster)
};

/// To a resource agent, which passes it on to its desk. Answered by Agreed. It holds across restarts.
struct SetDrain {
  bool draining = false;
  /// Also stop the tasks that cannot checkpoint.
  bool now = false;
  SOUK_MESSAGE(SetDrain, draining, now)
};

/// To a resource agent. Answered by Agreed. It holds across restarts.
struct SetPause {
  bool paused = false;
  /// Without one, until further notice.
  std::optional<Duration> length;
  SOUK_MESSAGE(SetPause, paused, length)
};

/// From the desk of a draining node to its resource agent.
struct HomesLeft {
  std::uint64_t jobs = 0;
  /// False once those that are left have nowhere to go.
  bool moving = false;
  std::uint64_t bookings = 0;
  SOUK_MESSAGE(HomesLeft, jobs, moving, bookings)
};

inline constexpr Duration fetching_notice_interval = 250ms;

/// From a job to the desk of a node whose files it still needs. The node is not drained until these stop.
struct StillFetching {
  SOUK_MESSAGE(StillFetching)
};

/// To a resource agent: the node is about to stop.
struct ShutDown {
  SOUK_MESSAGE(ShutDown)
};

/// Asks a resource agent for a Quote whenever its trade changes, for a few seconds.
struct WatchPrice {
  SOUK_MESSAGE(WatchPrice)
};

struct Quote {
  Trade trade;
  SOUK_MESSAGE(Quote, trade)
};

}  // namespace souk
