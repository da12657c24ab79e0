// What a workflow's planner is given and what it answers. The caller numbers tasks, files, steps, kinds and
// nodes, each from zero and without large gaps.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace souk::planning {

using TaskIndex = std::uint32_t;
using FileIndex = std::uint32_t;
using NodeIndex = std::uint32_t;
using ClusterIndex = std::uint32_t;
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// Moments are counted from any origin, and never go back.
using Seconds = double;
constexpr Seconds forever = std::numeric_limits<Seconds>::infinity();

struct DagTask {
  /// Predicted, at speed 1.
  Seconds seconds = 1;
  /// Zero makes a barrier: it has no files, is never sent anywhere or reported, and is done when its needs
  /// are.
  std::uint32_t cores = 1;
  /// Tasks of one kind fit the same nodes and share a limit.
  std::uint32_t kind = 0;
  /// Tasks of one step are alike: those that have ended correct the times and output sizes of the rest.
  std::uint32_t step = 0;
  /// Whether `seconds` has nothing behind it. Such tasks get a core each until one of their step has ended.
  bool is_guess = false;
  /// Plain dependencies. The producers of its inputs need not be listed.
  std::vector<TaskIndex> needs;
};

struct DagFile {
  /// `none` for an input of the workflow.
  TaskIndex producer = none;
  /// Where an input is at first. With `none`, its consumers wait for `copy_gained`.
  NodeIndex holder = none;
  /// An estimate, if it has a producer.
  std::uint64_t bytes = 0;
  std::vector<TaskIndex> consumers;
};

/// It must have no cycle.
struct Dag {
  std::vector<DagTask> tasks;
  std::vector<DagFile> files;
  /// By kind, the most tasks that may be out at once. Zero, or no entry, sets no limit.
  std::vector<std::uint32_t> limits;
};

struct NodeOffer {
  /// Zero for a node that takes no more tasks, but still serves its files.
  std::uint32_t cores = 0;
  double speed = 1;
  double cores_wanted_by_others = 0;
  /// By kind. Empty accepts all.
  std::vector<bool> accepts;

  bool operator==(const NodeOffer&) const = default;
};

struct LinkSpeed {
  NodeIndex one = 0;
  NodeIndex other = 0;
  double bytes_a_second = 0;

  bool operator==(const LinkSpeed&) const = default;
};

/// Fast links chain, so it is enough to list one from each node to one other member of its site.
struct Links {
  std::vector<LinkSpeed> listed;
  /// The speed between nodes that nothing listed joins.
  double otherwise = 125e6;

  bool operator==(const Links&) const = default;
};

struct FileSize {
  FileIndex file = 0;
  std::uint64_t bytes = 0;
};

struct Batch {
  NodeIndex node = 0;
  /// The part of the DAG that these tasks belong to, which is the number of the node's virtual cluster.
  ClusterIndex part = 0;
  /// In the order in which to start them. They may be of several kinds and steps.
  std::vector<TaskIndex> tasks;
};

struct Orders {
  /// Finished tasks that are unfinished again, since an output that is still needed has no copy left. Take
  /// these before the batches, which may already hold them.
  std::vector<TaskIndex> reopened;
  std::vector<Batch> batches;
  /// When to ask again if nothing happens. It is `now` while there is more to sort out.
  Seconds review_at = forever;
};

}  // namespace souk::planning
