// Draws up one plan, a little at a time. It ranks tasks by critical path, binds those that heavy edges join
// into groups, and gives each task in turn the node where it ends soonest, with tolls for crossing between
// clusters and for leaving its group's cluster.
#pragma once

#include <queue>
#include <random>
#include <vector>

#include "agents/planning/workflow/disjoint_sets.hpp"
#include "agents/planning/workflow/dispatcher.hpp"
#include "agents/planning/workflow/timetable.hpp"

namespace souk::planning {

struct Recipe {
  double toll = 0.25;
  /// The most work in a group, as a share of what a cluster does in all.
  double group_share = 0.25;
  /// How many clusters to use, counted from the one that holds most of the data.
  std::uint32_t clusters = none;
  /// Whether urgency follows the planned starts instead of the critical path.
  bool keeps_order = false;
  /// Unless it is zero, tasks with several inputs get a random head start, which all that leads to them
  /// shares. Like branches then end one after another instead of all at once.
  std::uint32_t stagger_seed = 0;
};

class Partitioner {
 public:
  /// The workflow may go on meanwhile.
  Partitioner(const Dispatcher& workflow, const Recipe& recipe);

  bool is_finished() const { return phase_ == Phase::finished; }
  /// Does the next small piece of work, and returns how many steps that was.
  std::uint64_t step();
  Plan take_plan() { return std::move(plan_); }

 private:
  enum class Phase : std::uint8_t { survey_tasks, survey_files, count, rank, bind, place, finished };
  struct Task {
    bool is_open = false;
    /// The edges from and to open tasks that have not been followed yet.
    std::uint32_t before = 0;
    std::uint32_t after = 0;
    Seconds ready_at = 0;
    /// What its heaviest edge inside its group would cost between clusters.
    Seconds bond = 0;
  };
  struct Group {
    /// Not yet placed.
    double work = 0;
    ClusterIndex cluster = none;
  };
  struct Site {
    double capacity = 0;
    double bytes_held = 0;
    /// Work that is bound to it, and not yet placed.
    double promised = 0;
    NodeIndex fastest = none;
    bool is_used = true;
  };
  struct Edge {
    FileIndex file = 0;
    TaskIndex consumer = 0;
  };
  struct Choice {
    NodeIndex node = none;
    Seconds cost = forever;
    Seconds fetched_at = 0;
  };
  struct GoesLater {
    bool operator()(const Turn& one, const Turn& other) const { return other < one; }
  };

  bool do_next();
  void survey_task(TaskIndex task);
  void survey_file(FileIndex file);
  void count_edges(TaskIndex task);
  void rank_next();
  bool bind_next();
  void choose_clusters();
  void place_next();
  Choice choose_node(TaskIndex task);
  bool consider(TaskIndex task, NodeIndex node, Choice& best);
  Seconds book(TaskIndex task, NodeIndex node, Seconds ready);
  Seconds crossing_time(FileIndex file) const;

  const Dispatcher& workflow_;
  const Graph& graph_;
  const Estimates& estimates_;
  Fleet fleet_;
  Recipe recipe_;
  std::mt19937 random_;
  Phase phase_ = Phase::survey_tasks;
  std::uint32_t cursor_ = 0;
  std::uint64_t effort_ = 0;

  std::vector<Task> tasks_;
  std::vector<TaskIndex> rankable_;
  /// By the power of two of their files' sizes, which orders them without a sort that could not be paused.
  std::vector<std::vector<Edge>> edges_;
  DisjointSets bound_;
  std::vector<Group> groups_;
  std::priority_queue<Turn, std::vector<Turn>, GoesLater> placeable_;

  std::vector<Site> sites_;
  std::vector<Timetable> timetables_;
  Ranking by_first_free_;
  Copies copies_;
  double work_ = 0;
  double capacity_ = 0;
  double cores_ = 0;
  double largest_site_ = 0;
  NodeIndex fastest_ = none;
  Plan plan_;
};

}  // namespace souk::planning
