// Questions that a container answers itself.
#pragma once

#include <vector>

#include "platform/delivery/envelope.hpp"

namespace souk {

/// Answered by AgentList: the agents in memory or, given `only`, that one if it is here, awake or not.
struct ListAgents {
  std::optional<AgentId> only;
  /// Empty for all.
  std::vector<Kind> of_kinds;

  SOUK_MESSAGE(ListAgents, only, of_kinds)
};

/// From a local agent: how to reach a node while no direct connection works.
struct UsePath {
  NodeId node{};
  std::vector<NodeId> relays;
  SOUK_MESSAGE(UsePath, node, relays)
};

struct AgentEntry {
  AgentId id;
  std::uint32_t hops = 0;
  std::string remark;

  SOUK_FIELDS(id, hops, remark)
};

struct AgentList {
  std::vector<AgentEntry> agents;
  /// Whether a durable agent is still on its way from here to another node.
  bool handing_over = false;

  SOUK_MESSAGE(AgentList, agents, handing_over)
};

}  // namespace souk
