// What request agents and their home's broker tell each other.
#pragma once

#include "agents/job/needs.hpp"
#include "agents/protocol/kinds.hpp"
#include "market/rate.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// The first word about a job, and again after a retry.
struct Enlist {
  Needs needs;
  std::optional<Rate> bid;
  SOUK_MESSAGE(Enlist, needs, bid)
};

/// One task agent's weight on its node. With no tasks, it is gone.
struct Load {
  Epoch epoch = 0;
  NodeId node{};
  std::uint64_t waiting = 0;
  std::uint64_t running = 0;
  /// Until the first report, waiting tasks may well have started.
  bool has_reported = false;
  bool restless = false;
  SOUK_FIELDS(epoch, node, waiting, running, has_reported, restless)
};

/// How a node has done since the last Demand.
struct Conduct {
  bool succeeded = false;
  /// Since the last success.
  std::uint32_t failures = 0;
  /// The node itself said that it was to blame.
  bool faulted = false;
  bool went_silent = false;
  SOUK_FIELDS(succeeded, failures, faulted, went_silent)
};

struct Demand {
  std::uint64_t queued = 0;
  /// Zero until a task has ended.
  Duration mean_run_time{};
  /// Only those that changed.
  std::vector<Load> loads;
  std::map<NodeId, Conduct> conduct;
  SOUK_MESSAGE(Demand, queued, mean_run_time, loads, conduct)
};

/// The job has ended, or lives elsewhere.
struct Withdraw {
  SOUK_MESSAGE(Withdraw)
};

/// The broker has dropped the job on word from another node, which may be older than the job's return.
struct Struck {
  SOUK_MESSAGE(Struck)
};

/// Answered by Demand, or by Withdraw if the job has moved. With no tasks it only asks for that.
struct Place {
  NodeId node{};
  std::uint64_t tasks = 0;
  /// How many of them the node can run at once.
  std::uint32_t slots = 0;
  Duration lease{};
  SOUK_MESSAGE(Place, node, tasks, slots, lease)
};

/// Has the request agent pass a Recall to one of its task agents.
struct Rebalance {
  Epoch epoch = 0;
  std::uint64_t tasks = 0;
  bool vacate = false;
  SOUK_MESSAGE(Rebalance, epoch, tasks, vacate)
};

/// From a client. Answered by RestingNodes.
struct AskResting {
  JobId job;
  SOUK_MESSAGE(AskResting, job)
};

struct RestingNodes {
  /// With the time left.
  std::map<NodeId, Duration> nodes;
  SOUK_MESSAGE(RestingNodes, nodes)
};

/// To the desk, when the number of open jobs crosses its limit.
struct Crowding {
  bool at_limit = false;
  SOUK_MESSAGE(Crowding, at_limit)
};

}  // namespace souk
