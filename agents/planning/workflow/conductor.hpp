// Decides where and when the tasks of one workflow run. It has no I/O and no clock; see docs/planning.md.
//
// The conductor tracks readiness and failures. A task is ready when its needs are done and each of its inputs
// has a copy somewhere; only ready tasks are sent out. The caller grants each batch to its node, which at
// once fetches the inputs that it lacks, each from the nearest holder, and starts the tasks in order as their
// inputs and cores allow. No other copies are ever ordered.
//
// After any events: call `plan` once if `is_planning`, then `dispatch`; come back soon while `is_planning`,
// and otherwise at `review_at`. To resume a workflow, report what is known through `already_done`,
// `already_out`, `failed` and `copy_gained`, in any order, before the first `dispatch`.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "agents/planning/workflow/terms.hpp"

namespace souk::planning {

class Conductor {
 public:
  /// A few milliseconds of planning.
  static constexpr std::uint64_t slice = 20'000;

  explicit Conductor(Dag dag);
  Conductor(Conductor&&) noexcept;
  Conductor& operator=(Conductor&&) noexcept;
  ~Conductor();

  /// A new or changed offer. Repeating one costs nothing.
  void offer(NodeIndex node, const NodeOffer& offer);
  /// Withdraws its offer and forgets its copies. Its tasks stay out until each is `handed_back`.
  void node_lost(NodeIndex node);
  /// Groups the nodes anew, in time that grows with the list. Until it is called, they are one cluster.
  void set_links(const Links& links);

  /// `node` now holds the task's inputs and outputs. `took` is the run time there, without fetching. The task
  /// need not be out, or out on that node; a second result is ignored.
  void done(TaskIndex task, NodeIndex node, Seconds took, std::span<const FileSize> outputs = {});
  /// It has failed for good, or is cancelled. Returns the unfinished tasks that depend on it, directly or
  /// not, each once in the conductor's life; none of them will be sent out.
  std::vector<TaskIndex> failed(TaskIndex task);
  /// It was refused, recalled or lost, or is to be tried again. Ignored unless it is out.
  void handed_back(TaskIndex task);
  /// Makes a finished task unfinished, as when a result of the workflow is lost before it reaches home.
  void run_again(TaskIndex task);

  /// Best reported as soon as a fetch ends: tasks wait for a large file that is on its way into their
  /// cluster, so that it crosses once. Without word, they wait until it is overdue.
  void copy_gained(FileIndex file, NodeIndex node);
  /// Producers that must run again because of it are in the next orders.
  void copy_lost(FileIndex file, NodeIndex node);

  /// Says nothing of its outputs: give their sizes in the DAG, and their holders by `copy_gained`.
  void already_done(TaskIndex task);
  /// Also for a task that the caller has sent to, or finds on, another node than was ordered.
  void already_out(TaskIndex task, NodeIndex node);

  /// Whether `plan` has work: at first, and after nodes have come or gone or predictions have proved wrong.
  bool is_planning() const;
  /// Goes on with the plan for about that many steps.
  void plan(std::uint64_t steps = slice);
  /// What should go where now; those tasks then count as out. It works without a plan too, though less well.
  /// Only a small workflow with real predictions waits for its first plan: up to a second, and about a
  /// fiftieth of its own time at most.
  Orders dispatch(Seconds now);

  /// The kinds that have ready tasks which are not out, and so could use more offers.
  std::vector<std::uint32_t> wanted_kinds() const;
  /// How many such tasks a kind has, as far as its limit lets them start.
  std::uint64_t tasks_wanting(std::uint32_t kind) const;
  /// Whether it could be sent out now, as opposed to waiting for others, being out or having ended.
  bool is_ready(TaskIndex task) const;
  /// The nodes that hold the file, nearest to `node` first.
  std::vector<NodeIndex> sources(FileIndex file, NodeIndex node) const;
  std::size_t plans_made() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace souk::planning
