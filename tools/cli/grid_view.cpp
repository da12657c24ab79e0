#include "tools/cli/grid_view.hpp"

#include "routing/cluster_path.hpp"

namespace souk {

void ClusterTotals::add(const SeenNode& node) {
  if (node.is_lost()) return;
  cpus += node.cpus;
  busy += node.trade.busy;
  cost += node.trade.price * node.cpus;
}

GridView::Changes GridView::apply(const GridEvents& news) {
  Changes changes;
  if (news.nodes) {
    const std::set<std::string> members(news.nodes->begin(), news.nodes->end());
    for (const auto& [name, node] : nodes_) {
      if (!members.contains(name)) changes.nodes.insert(name);
    }
    for (const std::string& name : changes.nodes) nodes_.erase(name);
  }
  for (const GridEvent& event : news.events) {
    Json fields = fields_of(event);
    const std::string name = fields.at("node");
    if (event.topic.starts_with("agent/")) {
      changes.moves.push_back(std::move(fields));
      continue;
    }
    changes.nodes.insert(name);
    SeenNode& node = nodes_[name];
    node.cluster = fields.at("cluster");
    node.cpus = fields.at("cpus");
    if (event.topic.starts_with("price/")) {
      node.trade = {fields.at("price"), fields.at("busy"), fields.at("bidders")};
      continue;
    }
    node.state = fields.at("state");
    node.pause = fields.at("pause");
    if (node.state == name_of(NodeState::up) && !node.pause.empty()) node.state = "paused";
    node.gpus = fields.at("gpus");
    node.busy_gpus = fields.at("busy_gpus");
    node.roles = fields.at("roles");
    if (node.is_lost()) node.trade = {};
    if (node.state == "removed") nodes_.erase(name);
  }
  return changes;
}

std::map<std::string, ClusterTotals> GridView::clusters() const {
  std::map<std::string, ClusterTotals> totals;
  for (const auto& [name, node] : nodes_) {
    for (std::size_t depth = 0; depth <= depth_of(node.cluster); ++depth)
      totals[std::string(ancestor_of(node.cluster, depth))].add(node);
  }
  return totals;
}

}  // namespace souk
