// The grid as its events describe it.
#pragma once

#include <map>
#include <set>

#include "agents/protocol/node_protocol.hpp"
#include "tools/cli/event_feed.hpp"

namespace souk {

struct SeenNode {
  std::string cluster;
  /// As in its events, or "paused".
  std::string state;
  std::string pause;
  std::uint32_t cpus = 0;
  std::uint32_t gpus = 0;
  std::uint32_t busy_gpus = 0;
  std::string roles;
  Trade trade;

  bool is_lost() const { return state == name_of(NodeState::lost); }
};

/// Of the nodes that are not lost.
struct ClusterTotals {
  double cpus = 0;
  double busy = 0;
  /// Credits an hour, for all those cores.
  double cost = 0;

  void add(const SeenNode& node);
  double price() const { return cpus > 0 ? cost / cpus : 0; }
  double load() const { return cpus > 0 ? busy / cpus : 0; }
};

class GridView {
 public:
  struct Changes {
    /// Removed ones included.
    std::set<std::string> nodes;
    std::vector<Json> moves;
  };

  Changes apply(const GridEvents& news);

  /// By name.
  const std::map<std::string, SeenNode>& nodes() const { return nodes_; }
  /// By path, with every level above a node's own cluster. The whole grid has the empty path.
  std::map<std::string, ClusterTotals> clusters() const;

 private:
  std::map<std::string, SeenNode> nodes_;
};

}  // namespace souk
