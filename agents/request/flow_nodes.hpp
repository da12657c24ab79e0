// What a workflow knows of nodes: which take its kinds of task, and how fast the links between them are.
#pragma once

#include "agents/planning/workflow/conductor.hpp"
#include "agents/protocol/placement_protocol.hpp"
#include "platform/content/content_protocol.hpp"
#include "platform/membership/roster.hpp"

namespace souk {

class FlowNodes {
 public:
  FlowNodes(NodeId home, std::size_t kinds) : kinds_(kinds) { index_of(home); }

  planning::NodeIndex index_of(NodeId node);
  NodeId id_of(planning::NodeIndex index) const { return nodes_.at(index).id; }

  /// Replaces what was known for the survey's kind.
  void take(const Survey& survey);
  void measured(NodeId receiver, const Inflow& inflow);
  /// Tells the conductor what has changed.
  void brief(planning::Conductor& conductor, const Roster& roster);

  /// Null if the node no longer takes that kind.
  const Stall* stall(NodeId node, std::uint32_t kind) const;
  bool has_offer(std::uint32_t kind, NodeId except) const;

 private:
  struct Node {
    NodeId id{};
    std::map<std::uint32_t, Stall> stalls;
    bool has_changed = true;
  };

  planning::NodeOffer offer_of(const Node& node) const;
  planning::Links links(const Roster& roster) const;

  std::size_t kinds_;
  std::vector<Node> nodes_;
  std::map<NodeId, planning::NodeIndex> indices_;
  /// In bytes a second, with the lower index first.
  std::map<std::pair<planning::NodeIndex, planning::NodeIndex>, double> speeds_;
  bool has_new_offers_ = false;
  bool has_new_links_ = false;
};

}  // namespace souk
