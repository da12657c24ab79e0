// What a job's home decides: how much to win on each node, how the job's prospects look, and which node next.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "market/credits.hpp"
#include "market/mandate.hpp"
#include "market/prediction.hpp"

namespace souk {

/// With nothing set, the job is ordinary. A fixed bid goes with neither of the others. A deadline overrides a
/// budget, which then only limits what meeting the deadline may cost.
struct Aim {
  /// What is left of each. The time is negative once the deadline has passed.
  std::optional<Duration> time_left;
  std::optional<Credits> budget;
  std::optional<Rate> fixed_bid;
  SOUK_FIELDS(time_left, budget, fixed_bid)
};

struct JobView {
  Aim aim;
  /// What the account can still pay, and how many of its unfinished jobs have an aim, this one included.
  Credits funds;
  std::uint64_t jobs_with_aims = 1;
  Prediction task;
  /// Tasks that have not started, at home or waiting on a node.
  std::uint64_t queued = 0;
  std::uint64_t max_running = std::numeric_limits<std::uint64_t>::max();
};

/// A node that has tasks of the job, or could take some.
struct NodeView {
  double cores = 1;
  double speed = 1;
  double floor = 0;
  /// Of the job's account, on this node.
  Rate default_bid;
  Rivals rivals;
  /// The cores that one task counts as here.
  double task_cores = 1;
  /// The job's tasks that run or are paused here, and how far the least advanced has come, at speed 1.
  std::uint64_t started = 0;
  Duration progress{};
  SOUK_FIELDS(cores, speed, floor, default_bid, rivals, task_cores, started, progress)
};

/// A `doubtful` job misses its aim by the best guess, but may be lucky, and so it tries.
enum class Verdict : std::uint8_t { unknown, feasible, doubtful, hopeless };
constexpr Verdict last_of(Verdict /*any*/) { return Verdict::hopeless; }

struct Outlook {
  Verdict verdict = Verdict::unknown;
  /// From now, at the bids that it will make. No time if the run time is unknown or it wins no cores.
  std::optional<Duration> time;
  Credits cost;
  SOUK_FIELDS(verdict, time, cost)
  bool operator==(const Outlook&) const = default;
};

struct Strategy {
  /// One for each node, in order; none if the job is to share its account's default bid.
  std::vector<Mandate> mandates;
  Outlook outlook;
};

/// For a job without a fixed bid.
Strategy plan_bids(const JobView& job, std::span<const NodeView> nodes);

/// The job's next task goes to the node with the lowest rank. Nodes with room for it come first.
using NodeRank = std::tuple<bool, bool, double, double>;
/// `own_cores` is what the job already wants there, which `node.rivals` leaves out. Ignores `node.started`.
NodeRank rank_node(const Aim& aim, const Prediction& task, const NodeView& node, double own_cores);

}  // namespace souk
