// Where files are or are on their way to, and how long fetching a task's inputs would take.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "agents/planning/workflow/estimates.hpp"
#include "agents/planning/workflow/fleet.hpp"

namespace souk::planning {

struct Copy {
  NodeIndex node = 0;
  bool is_there = true;
  /// While it is on its way: when it should arrive, and the two clusters that it goes between.
  Seconds due = 0;
  Ends link{};
};

struct Fetch {
  /// When the last input would be there.
  Seconds ends = 0;
  /// How long it would keep links between clusters busy.
  Seconds crossing = 0;
  bool is_needed = false;
  /// An input that is worth waiting for, since it is crossing to another node of the cluster; and until when.
  FileIndex awaited = none;
  Seconds patience_ends = 0;
};

struct Errand {
  std::span<const FileIndex> inputs;
  NodeIndex node = 0;
  Seconds begins = 0;
};

class Copies {
 public:
  explicit Copies(std::uint32_t files) : copies_(files) {}

  std::span<const Copy> of(FileIndex file) const { return copies_[file]; }
  bool is_at(FileIndex file, NodeIndex node) const;
  /// Any node that holds it, or none.
  NodeIndex holder(FileIndex file) const;
  /// The holder with the fastest link to `node`, or none.
  NodeIndex nearest(FileIndex file, NodeIndex node, const Clusters& clusters) const;

  /// Returns whether that is news.
  bool gain(FileIndex file, NodeIndex node);
  void lose(FileIndex file, NodeIndex node);

  Fetch estimate(const Errand& errand, const Clusters& clusters, const Estimates& sizes) const;
  /// Notes the missing inputs as on their way, and the links as taken.
  void book(const Errand& errand, const Clusters& clusters, const Estimates& sizes);

 private:
  /// A link between clusters.
  struct Traffic {
    Seconds free_at = 0;
    std::uint32_t transfers = 0;
  };
  struct Leg;

  const Copy* find(FileIndex file, NodeIndex node) const;
  Leg route(FileIndex file, const Errand& errand, const Clusters& clusters, double bytes) const;
  Seconds free_at(Ends link, Seconds now) const;

  /// By file, in the order of their nodes.
  std::vector<std::vector<Copy>> copies_;
  std::unordered_map<Ends, Traffic, HashOfEnds> traffic_;
};

}  // namespace souk::planning
