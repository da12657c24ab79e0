// Some of the nodes in order of a key, both overall and within each cluster.
#pragma once

#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "agents/planning/workflow/terms.hpp"

namespace souk::planning {

class Ranking {
 public:
  /// Stands for all clusters.
  static constexpr ClusterIndex anywhere = none;

  bool empty() const { return entries_.empty(); }

  /// Without a key, the node leaves the ranking.
  void set(NodeIndex node, ClusterIndex cluster, std::optional<double> key) {
    if (node >= standings_.size()) standings_.resize(node + 1);
    const Standing old = std::exchange(standings_[node], {cluster, key});
    if (old == standings_[node]) return;
    if (old.second)
      for (const ClusterIndex scope : {old.first, anywhere}) entries_.erase({scope, *old.second, node});
    if (key)
      for (const ClusterIndex scope : {cluster, anywhere}) entries_.emplace(scope, *key, node);
  }

  /// Offers nodes to `take`, the least key first, until it has returned true `count` times.
  template <class Take>
  void visit(ClusterIndex scope, int count, Take take) const {
    for (auto entry = entries_.lower_bound({scope, -forever, 0});
         count > 0 && entry != entries_.end() && std::get<0>(*entry) == scope; ++entry) {
      if (take(std::get<2>(*entry))) --count;
    }
  }

 private:
  using Standing = std::pair<ClusterIndex, std::optional<double>>;

  std::set<std::tuple<ClusterIndex, double, NodeIndex>> entries_;
  std::vector<Standing> standings_;
};

}  // namespace souk::planning
