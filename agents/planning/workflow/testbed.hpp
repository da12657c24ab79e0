// A model of the grid that orders can be carried out on. The planner tries plans on it, and `souk sim
// workflow` runs both of its policies on it.
//
// A node fetches a task's missing inputs when it gets the task, each from the nearest node that holds it
// whole, and keeps every file. Each pair of clusters has one link, and so has each pair of nodes inside a
// cluster; the transfers on a link, in both directions, share it equally.
#pragma once

#include <map>
#include <queue>
#include <set>
#include <utility>
#include <vector>

#include "agents/planning/workflow/scene.hpp"

namespace souk::planning {

struct Run {
  NodeIndex node = none;
  Seconds start = 0;
  Seconds finish = 0;
};

struct Outcome {
  /// By task.
  std::vector<Run> runs;
  Seconds makespan = 0;
  double bytes_between_clusters = 0;

  /// Those that ran.
  std::vector<TaskIndex> tasks_by_start() const;
};

class Testbed {
 public:
  /// Takes the scene's estimates for the truth. A node starts the first task that it got whose inputs are
  /// there; or, if `turns` numbers each node's tasks from zero, keeps strictly to that order.
  explicit Testbed(const Scene& scene, std::vector<std::uint32_t> turns = {});

  void grant(TaskIndex task, NodeIndex node);

  /// Carries out the director's orders and tells it what happens next. False when nothing more will.
  template <class Director>
  bool step(Director& director) {
    const Orders orders = director.dispatch(now_);
    for (const Batch& batch : orders.batches)
      for (const TaskIndex task : batch.tasks) grant(task, batch.node);
    if (!advance(orders.review_at)) return false;
    for (const Delivery& delivery : delivered_) director.copy_gained(delivery.first, delivery.second);
    for (const TaskIndex task : finished_) {
      const NodeIndex node = outcome_.runs[task].node;
      director.done(task, node, scene_->run_time(task, node));
    }
    return true;
  }

  const Outcome& outcome() const { return outcome_; }

 private:
  using Delivery = std::pair<FileIndex, NodeIndex>;
  template <class Item>
  using LeastFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

  struct Link {
    bool is_between_clusters = false;
    Ends ends;
    double speed = 0;
    /// What a transfer that had been on it all along would have carried.
    double carried = 0;
    /// By the value of `carried` at which they end.
    LeastFirst<std::pair<double, Delivery>> transfers;

    Seconds until_next() const { return (transfers.top().first - carried) * transfers.size() / speed; }
  };
  struct Machine {
    std::uint32_t busy_cores = 0;
    std::uint32_t granted = 0;
    std::uint32_t started = 0;
    /// The tasks that have their inputs, by turn.
    LeastFirst<std::pair<std::uint32_t, TaskIndex>> supplied;
  };

  void begin_transfer(FileIndex file, NodeIndex node);
  bool advance(Seconds limit);
  void deliver(Delivery delivery);
  void supply(TaskIndex task);
  void start_tasks(NodeIndex node);

  const Scene* scene_;
  Copies copies_;
  bool is_strict_;
  std::vector<std::uint32_t> turns_;
  std::vector<std::uint32_t> missing_;
  std::vector<Machine> machines_;
  /// Only those that carry something.
  std::vector<Link> links_;
  std::multimap<Delivery, TaskIndex> awaited_;
  LeastFirst<std::pair<Seconds, TaskIndex>> running_;
  std::vector<Delivery> delivered_;
  std::vector<TaskIndex> finished_;
  Seconds now_;
  Outcome outcome_;
};

}  // namespace souk::planning
