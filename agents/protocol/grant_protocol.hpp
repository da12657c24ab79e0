// What a request agent and its task agents tell each other.
#pragma once

#include <map>

#include "agents/job/job_spec.hpp"
#include "agents/job/task_result.hpp"
#include "agents/protocol/market_protocol.hpp"
#include "platform/content/content_protocol.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// Where a checkpoint lies in the checkpoint stream that one grant sent home for a task.
struct CheckpointPlace {
  Epoch epoch = 0;
  Range bytes;
  SOUK_FIELDS(epoch, bytes)

  std::uint64_t size() const { return bytes.end - bytes.begin; }
};

/// What a task agent must know of a task that has run before.
struct TaskPast {
  std::uint32_t attempts = 0;
  CheckpointPlace checkpoint;
  /// Up to the checkpoint.
  Duration run_time{};
  /// The output that has gone home under this grant.
  PerStream<std::uint64_t> sent;
  SOUK_FIELDS(attempts, checkpoint, run_time, sent)
};

/// Files to put in a task's directory. Those that no source names are at home.
struct TaskInputs {
  Manifest files;
  std::vector<Sourced> sources;
  /// Nodes to try before home, for what is at home too.
  std::vector<Sourced> shortcuts;
  SOUK_FIELDS(files, sources, shortcuts)
};

/// A job renews the pins on its tasks' outputs well within this, for as long as it needs them.
inline constexpr Duration output_pin_lifetime = 1h;

/// The right to run some tasks, and all that it takes. It is the state that a task agent travels as.
struct Grant {
  static constexpr std::uint32_t state_version = 1;

  NodeId home{};
  Recipe recipe;
  /// Those not started. The set only ever shrinks, but for tasks that come back with a checkpoint.
  RangeSet tasks;
  TaskNumbers numbers;
  std::map<TaskIndex, Bytes> lines;
  std::map<TaskIndex, TaskPast> pasts;
  Duration lease{};
  /// Report each start at once, since one of these tasks may be what brought a node down.
  bool under_suspicion = false;
  std::uint32_t moves = 0;
  std::uint64_t reports_sent = 0;
  /// How many tasks the node can run at once, and how many may be under way, if that is limited.
  std::uint32_t slots = 1;
  std::optional<std::uint64_t> max_running;
  /// For every task, and for each.
  Manifest shared_inputs;
  std::map<TaskIndex, TaskInputs> inputs;
  SOUK_FIELDS(home, recipe, tasks, numbers, lines, pasts, lease, under_suspicion, moves, reports_sent, slots,
              max_running, shared_inputs, inputs)
};

inline Duration renewal_interval(Duration lease) { return std::min<Duration>(lease / 10, 3s); }

/// The margin covers drifting clocks, and the time to reconnect after an outage just shorter than the lease.
inline Duration lease_and_margin(Duration lease) { return lease + lease / 3 + 2s; }

/// Asks for the lease to be renewed. Answered by Confirm, Dismiss or MoveTo.
struct Renew {
  /// By the asker's clock, and echoed: the lease counts from here.
  Instant asked_at;
  std::uint32_t moves = 0;
  /// Reports that home has said are on its disk.
  std::uint64_t receipted = 0;
  /// Its tasks have been paused for long enough to repay a move.
  bool restless = false;
  /// Sent to a node on the chance that the job has moved there.
  bool is_guess = false;
  /// What others spend on its node, if it has a bid of its own.
  double rivalry = 0;
  SOUK_MESSAGE(Renew, asked_at, moves, receipted, restless, is_guess, rivalry)
};

/// What a task agent may bid and spend on its node. The limits are totals of its bill there.
struct Terms {
  /// Without one, it shares its account's default bid.
  std::optional<Mandate> mandate;
  /// From here on it bids nothing.
  std::optional<Credits> budget;
  /// From here on, counting what its own bids cost, it shares the default bid.
  std::optional<Credits> cover;
  SOUK_FIELDS(mandate, budget, cover)
};

struct Confirm {
  Instant asked_at;
  std::uint32_t moves = 0;
  /// Whatever else the agent holds is no longer its own.
  RangeSet tasks;
  /// Scratch tasks that were granted again elsewhere, and may be finished if they have started.
  RangeSet contested;
  Terms terms;
  bool cancelled = false;
  /// How much longer than usual to hold results back, since the job has many agents.
  Duration restraint{};
  SOUK_MESSAGE(Confirm, asked_at, moves, tasks, contested, terms, cancelled, restraint)
};

/// Asks for a Renew at once. If it bounces, the task agent is gone.
struct RollCall {
  std::uint64_t token = 0;
  /// Home has started afresh, so reports without a receipt may never have reached its disk.
  bool wants_reports = false;
  SOUK_MESSAGE(RollCall, token, wants_reports)
};

/// Home wants nothing more from this agent.
struct Dismiss {
  SOUK_MESSAGE(Dismiss)
};

/// Asks for unstarted tasks back or, with `vacate`, for the agent to checkpoint everything and park.
struct Recall {
  std::uint64_t count = 0;
  bool vacate = false;
  SOUK_MESSAGE(Recall, count, vacate)
};

/// To a parked agent.
struct MoveTo {
  NodeId node{};
  std::uint32_t moves = 0;
  /// The one that holds on that node.
  Duration lease{};
  std::uint32_t slots = 1;
  SOUK_MESSAGE(MoveTo, node, moves, lease, slots)
};

struct OutputPiece {
  TaskIndex task = 0;
  Stream stream = Stream::out;
  std::uint64_t offset = 0;
  Bytes data;
  SOUK_FIELDS(task, stream, offset, data)
};

/// The end of a run, all of whose output is in this report or an earlier one.
struct Outcome {
  TaskIndex task = 0;
  ProcessResult result;
  /// Where the pieces sent under this grant end. The result's tails follow them.
  PerStream<std::uint64_t> sent;
  /// Its staged outputs, which are pinned on its node; or a sentence about one that it has not made.
  Manifest files;
  std::string missing_output;
  std::optional<Roaming> roaming;
  SOUK_FIELDS(task, result, sent, files, missing_output, roaming)

  bool succeeded() const { return result.succeeded() && missing_output.empty(); }
};

/// How the fetching of inputs has gone.
struct Shipping {
  std::vector<Inflow> inflows;
  /// The intermediate files for want of which tasks are handed back.
  std::map<TaskIndex, std::vector<Shortfall>> shortfalls;
  /// The tasks whose inputs came by `inflows`, and are all there now.
  RangeSet supplied;
  SOUK_FIELDS(inflows, shortfalls, supplied)
};

/// Numbered from 0, taken in order, and kept by the sender until it has a Receipt.
struct Report {
  std::uint64_t number = 0;
  std::vector<OutputPiece> output;
  std::vector<Outcome> outcomes;
  /// What the agent still holds. Any other task without an outcome is handed back.
  std::map<TaskIndex, WallTime> running;
  RangeSet waiting;
  /// It runs nothing and will start nothing more on this node.
  bool parked = false;
  Bill bill;
  /// The least that any of `running` has run, pauses left out.
  Duration progress{};
  /// How many of `waiting` would have a core if they had their files.
  std::uint64_t fetching = 0;
  Shipping shipping;
  /// Those of `running` that have been paused for more than a moment, and whether that is for the node's
  /// owner.
  RangeSet paused;
  bool owner_first = false;
  SOUK_MESSAGE(Report, number, output, outcomes, running, waiting, parked, bill, progress, fetching, shipping,
               paused, owner_first)
};

struct Receipt {
  std::uint64_t reports = 0;
  SOUK_MESSAGE(Receipt, reports)
};

/// Answered by CheckpointData.
struct FetchCheckpoint {
  TaskIndex task = 0;
  /// The part still missing.
  CheckpointPlace place;
  SOUK_MESSAGE(FetchCheckpoint, task, place)
};

struct CheckpointData {
  TaskIndex task = 0;
  CheckpointPlace place;
  Bytes data;
  SOUK_MESSAGE(CheckpointData, task, place, data)
};

}  // namespace souk
