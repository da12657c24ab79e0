// What request agents and their home's broker tell each other.
#pragma once

#include "agents/job/needs.hpp"
#include "agents/job/stay.hpp"
#include "agents/protocol/kinds.hpp"
#include "market/strategy.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// The first word about a job, and again after a retry.
struct Enlist {
  Needs needs;
  std::optional<Rate> bid;
  /// Set for a job that has a budget or a deadline, which shares its offers with no other.
  JobId job;
  /// A workflow shops in a lane for each kind of task. Lane 0 carries the Demand, and enlisting in it ends
  /// the others.
  std::uint32_t lane = 0;
  SOUK_MESSAGE(Enlist, needs, bid, job, lane)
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
  /// Of each task, if not those of the lane.
  std::optional<std::uint32_t> cpus;
  SOUK_FIELDS(epoch, node, waiting, running, has_reported, restless, cpus)
};

/// How a node has done since the last Demand.
struct Conduct {
  bool succeeded = false;
  /// Since the last success.
  std::uint32_t failures = 0;
  /// The node itself said that it was to blame.
  bool faulted = false;
  bool went_silent = false;
  /// By task, how long those that it evicted had run, at speed 1.
  std::map<std::uint64_t, Duration> cut_short;
  SOUK_FIELDS(succeeded, failures, faulted, went_silent, cut_short)
};

struct Demand {
  std::uint64_t queued = 0;
  /// At speed 1. Zero until a task has ended.
  Duration mean_run_time{};
  /// Only those that changed.
  std::vector<Load> loads;
  std::map<NodeId, Conduct> conduct;
  Prediction task;
  Aim aim;
  Stay stay;
  /// How many more tasks may start, if that is limited.
  std::optional<std::uint64_t> room;
  SOUK_MESSAGE(Demand, queued, mean_run_time, loads, conduct, task, aim, stay, room)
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
  double speed = 1;
  /// For one task, in credits an hour.
  double floor = 0;
  SOUK_MESSAGE(Place, node, tasks, slots, lease, speed, floor)
};

/// Has the request agent pass a Recall to one of its task agents.
struct Rebalance {
  Epoch epoch = 0;
  std::uint64_t tasks = 0;
  bool vacate = false;
  SOUK_MESSAGE(Rebalance, epoch, tasks, vacate)
};

/// From a workflow, which places its tasks itself: it is sent a Survey whenever nodes come or go.
struct Shop {
  std::uint32_t lane = 0;
  /// Its tasks that could start now, and have no node.
  std::uint64_t ready = 0;
  Stay stay;
  SOUK_MESSAGE(Shop, lane, ready, stay)
};

/// From a job. Answered by Survey.
struct AskSurvey {
  std::uint32_t lane = 0;
  SOUK_MESSAGE(AskSurvey, lane)
};

/// A node as a workflow sees it.
struct Stall {
  Place place;
  std::uint32_t cores = 0;
  double wanted_by_others = 0;
  SOUK_FIELDS(place, cores, wanted_by_others)
};

struct Survey {
  /// Those whose offers the job could take.
  std::map<NodeId, NodeView> nodes;
  /// Those of its account, at this home.
  std::uint64_t jobs_with_aims = 1;
  std::uint32_t lane = 0;
  /// For a job that shops.
  std::map<NodeId, Stall> stalls;
  SOUK_MESSAGE(Survey, nodes, jobs_with_aims, lane, stalls)
};

/// From a client. Answered by RestingNodes.
struct AskResting {
  JobId job;
  SOUK_MESSAGE(AskResting, job)
};

struct RestingNodes {
  /// With the time left.
  std::map<NodeId, Duration> nodes;
  /// As the broker has learnt it.
  Stay stay;
  SOUK_MESSAGE(RestingNodes, nodes, stay)
};

/// To the desk, when the number of an account's open jobs crosses its limit.
struct Crowding {
  bool at_limit = false;
  std::string account;
  SOUK_MESSAGE(Crowding, at_limit, account)
};

}  // namespace souk
