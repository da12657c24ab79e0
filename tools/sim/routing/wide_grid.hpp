// Whole production nodes, spread evenly over a topology's sites. A packet can cross one link and no more:
// between other sites, nodes must relay.
#pragma once

#include <unordered_map>

#include "agents/job/needs.hpp"
#include "tools/sim/routing/topology.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::sim {

class WideGrid {
 public:
  /// Between two hosts of one site, and on top of any link.
  static constexpr Duration local_delay = 100us;

  /// Each node has been invited by an earlier one that it can reach, and boots within `boot_time`.
  WideGrid(std::uint64_t seed, const Topology& topology, std::size_t nodes, Duration boot_time);

  World& world() { return grid_->world; }
  VirtualNetwork& network() { return grid_->network; }
  std::deque<VirtualHost>& hosts() { return grid_->hosts; }
  /// In the order of the hosts. A change takes effect when the node boots.
  std::vector<NodeProfile>& profiles() { return profiles_; }
  bool connects(NodeId from, NodeId to) const { return direct_[site_of(from)][site_of(to)].has_value(); }
  /// Over the whole topology, as if every site could forward at no cost.
  Duration shortest_delay(NodeId from, NodeId to) const;

 private:
  std::size_t site_of(NodeId node) const { return sites_[index_of_.at(node)]; }

  /// Sites without a node are plain wire.
  Topology::Delays direct_;
  Topology::Delays shortest_;
  std::vector<std::size_t> sites_;
  std::vector<NodeProfile> profiles_;
  std::unordered_map<NodeId, std::size_t> index_of_;
  std::unique_ptr<VirtualGrid> grid_;
};

}  // namespace souk::sim
