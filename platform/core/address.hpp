// Names of nodes and agents.
#pragma once

#include <compare>
#include <cstdint>

#include "platform/core/fields.hpp"

namespace souk {

/// A digest of a node's public key.
enum class NodeId : std::uint64_t {};

/// A type of agent or service. The platform's own are below 16.
enum class Kind : std::uint8_t {};

namespace kinds {
inline constexpr Kind container{1};
inline constexpr Kind client{2};
inline constexpr Kind processes{3};
inline constexpr Kind files{4};
inline constexpr Kind membership{5};
inline constexpr Kind topic{6};
inline constexpr Kind backups{7};
inline constexpr Kind content{8};
inline constexpr Kind stockroom{9};
}  // namespace kinds

/// An agent's name for life, wherever it moves.
struct AgentId {
  Kind kind{};
  NodeId origin{};
  std::uint64_t serial = 0;
  /// Tells apart the agents that one agent makes, which share its origin and serial.
  std::uint64_t child = 0;

  SOUK_FIELDS(kind, origin, serial, child)
  auto operator<=>(const AgentId&) const = default;
};

/// An agent and the node where it was last known to be.
struct Address {
  NodeId node{};
  AgentId agent;

  SOUK_FIELDS(node, agent)
  auto operator<=>(const Address&) const = default;
};

/// The address of a service or agent that is still on the node that made it.
inline Address address_at(NodeId node, Kind kind, std::uint64_t serial = 0) {
  return {node, {kind, node, serial}};
}

}  // namespace souk
