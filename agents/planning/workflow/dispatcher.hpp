// Carries out a plan. Each ready task waits at the node that the plan names, and an idle node takes one from
// another's queue when it would finish it sooner. A copy of a dispatcher can be run ahead, to try a plan out.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "agents/planning/workflow/queue.hpp"
#include "agents/planning/workflow/ranking.hpp"
#include "agents/planning/workflow/scene.hpp"

namespace souk::planning {

class Dispatcher {
 public:
  explicit Dispatcher(const Graph& graph);

  const Scene& scene() const { return scene_; }
  /// None unless it is out.
  NodeIndex node_of(TaskIndex task) const { return seats_[task].is == Is::out ? seats_[task].node : none; }
  std::vector<std::uint32_t> wanted_kinds() const;
  std::uint64_t tasks_wanting(std::uint32_t kind) const;
  /// How many steps of work it has done.
  std::uint64_t effort() const { return effort_; }

  void follow(std::shared_ptr<const Plan> plan);
  void set_worker(NodeIndex node, const Worker& worker);
  void set_clusters(Clusters clusters);

  // These do what the conductor's do.
  /// Returns whether the plan is now in doubt.
  bool done(TaskIndex task, NodeIndex node, Seconds took, std::span<const FileSize> outputs = {});
  std::vector<TaskIndex> failed(TaskIndex task);
  void handed_back(TaskIndex task);
  void run_again(TaskIndex task) { scene_.progress.reopen(task); }
  void already_done(TaskIndex task);
  void already_out(TaskIndex task, NodeIndex node);
  void copy_gained(FileIndex file, NodeIndex node);
  void copy_lost(FileIndex file, NodeIndex node);
  Orders dispatch(Seconds now);

 private:
  /// A task is `in_line` while its kind is at its limit or has no node.
  enum class Is : std::uint8_t { nowhere, in_line, queued, out };
  struct Seat {
    Is is = Is::nowhere;
    NodeIndex node = none;
    double urgency = 0;
    /// As it was estimated when the task sat down.
    double work = 0;
  };
  struct Kind {
    std::set<Turn> line;
    std::uint32_t queued = 0;
    std::uint32_t out = 0;
    std::uint32_t workers = 0;
    NodeIndex next_worker = 0;
  };
  struct Desk {
    Queue queue;
    double queued_work = 0;
    double out_work = 0;
    std::uint32_t out_cores = 0;
    Seconds fetched_at = -forever;
    /// When what is out should have ended.
    Seconds drained_at = 0;
    Seconds review_at = forever;
    /// Its batch in the orders that are being made.
    std::uint32_t batch = none;
    bool has_changed = false;
    bool has_made_progress = false;
  };
  struct Move {
    TaskIndex task = none;
    NodeIndex to = none;
    Seconds gain = 0;
  };

  // seating.cpp: which queue a task is in.
  void seat_the_ready();
  void reseat(TaskIndex task);
  void unseat(TaskIndex task);
  void enqueue(TaskIndex task);
  void seat_out(TaskIndex task, NodeIndex node);
  NodeIndex choose_node(TaskIndex task);
  NodeIndex follow_inputs(TaskIndex task, NodeIndex planned) const;
  double work_of(TaskIndex task) const;
  void touch(NodeIndex node);
  void make_room_for(NodeIndex node);

  // sending.cpp: what leaves the queues.
  void feed(NodeIndex node);
  void balance(NodeIndex node);
  Move best_move(NodeIndex node);
  void weigh(NodeIndex from, NodeIndex to, Move& best);
  Seconds cost_if_left(TaskIndex task, bool is_first, double toll) const;
  void send(TaskIndex task, NodeIndex node);
  bool must_wait(const Fetch& fetch, NodeIndex node);
  bool has_cores_for(TaskIndex task, NodeIndex node) const;
  bool can_take_ahead(TaskIndex task, NodeIndex node) const;
  Seconds out_time(NodeIndex node) const { return desks_[node].out_work / scene_.fleet[node].capacity(); }
  bool is_idle(NodeIndex node) const;
  void rank(NodeIndex node);
  void review(NodeIndex node, Seconds at);

  const Graph& graph() const { return *scene_.graph; }
  bool has_effort_left() const { return effort_ < effort_limit_; }

  Scene scene_;
  std::shared_ptr<const Plan> plan_;
  std::vector<Seat> seats_;
  std::vector<Kind> kinds_;
  std::vector<Desk> desks_;
  /// The tasks from here on may still sit where an older plan put them.
  TaskIndex next_to_reseat_;
  std::set<std::uint32_t> moving_lines_;
  std::deque<NodeIndex> changed_;
  /// The fastest first.
  Ranking idle_;
  /// Those with a queue, the last to end it first.
  Ranking loaded_;
  std::set<std::pair<Seconds, NodeIndex>> reviews_;
  std::set<std::tuple<FileIndex, ClusterIndex, NodeIndex>> waiting_for_files_;
  Orders orders_;
  std::uint64_t effort_ = 0;
  std::uint64_t effort_limit_ = 0;
};

}  // namespace souk::planning
