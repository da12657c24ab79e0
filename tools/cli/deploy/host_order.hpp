// What `souk deploy` tells the `souk` on each host, and what that does about it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/fields.hpp"

namespace souk {

/// Sent on standard input, where `ps` does not show the invitation.
struct HostOrder {
  std::string invitation;
  std::vector<std::pair<std::string, std::string>> settings;
  std::optional<std::string> directory;
  bool may_restart = false;
  bool forgets_options = false;
  /// The grid's nodes, and those that have been removed from it.
  std::vector<NodeId> members;
  std::vector<NodeId> removed;
  /// The node that the orders come from, which is never restarted.
  NodeId sender{};

  SOUK_FIELDS(invitation, settings, directory, may_restart, forgets_options, members, removed, sender)
};

/// Each begins a line of the host's output, which also holds whatever its login scripts print.
inline constexpr std::string_view node_marker = "souk-deploy-node ";
inline constexpr std::string_view failure_marker = "souk-deploy-failure ";

/// Brings this host's node in line with the order on standard input. Prints `node_marker`, the node's id and
/// what was done, or else `failure_marker` and the reason. Returns the exit status.
int obey_host_order();

}  // namespace souk
