// Virtual clusters: the groups of nodes that fast links join.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "agents/planning/workflow/terms.hpp"

namespace souk::planning {

/// The two ends of a link, the lower first.
using Ends = std::pair<std::uint32_t, std::uint32_t>;
inline Ends ends_of(std::uint32_t one, std::uint32_t other) {
  return one < other ? Ends(one, other) : Ends(other, one);
}
struct HashOfEnds {
  std::size_t operator()(Ends ends) const noexcept { return (std::size_t{ends.first} << 16) ^ ends.second; }
};

class Clusters {
 public:
  /// Links count as fast above the widest gap between their speeds. Without a wide gap there is one cluster.
  explicit Clusters(const Links& links = {});

  std::uint32_t count() const { return inside_.size(); }
  /// Nodes that no link names share the last cluster.
  ClusterIndex of(NodeIndex node) const { return node < members_.size() ? members_[node] : count() - 1; }
  /// Bytes a second, inside a cluster if the two are the same.
  double speed(ClusterIndex one, ClusterIndex other) const {
    if (one == other) return inside_[one];
    const auto found = between_.find(ends_of(one, other));
    return found == between_.end() ? otherwise_ : found->second;
  }
  /// A typical speed between two clusters.
  double crossing_speed() const { return crossing_speed_; }

 private:
  void group(const Links& links, double least_fast);

  std::vector<ClusterIndex> members_;
  std::vector<double> inside_;
  std::unordered_map<Ends, double, HashOfEnds> between_;
  double otherwise_;
  double crossing_speed_;
};

}  // namespace souk::planning
