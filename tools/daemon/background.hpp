// Starts and stops the nodes that run in the background.
#pragma once

#include "tools/client/connection.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {

/// The descriptor on which a background node says "ready", or why it is not.
inline constexpr int report_descriptor = 3;
inline constexpr std::string_view ready_word = "ready";

struct Started {
  std::uint32_t nodes = 0;
  /// How many of them were not running before.
  std::uint32_t new_ones = 0;
};

enum class Remembered { keep, forget };

/// Starts whichever of the directory's nodes are not running, with `settings` on top of those remembered from
/// last time. Returns when they all take work. Throws Error, and then leaves nothing new running.
Started bring_up(const StateDirectory& directory, const Settings& settings,
                 Remembered remembered = Remembered::keep);

/// Throws Error if a node with these options would found a grid in front of the directory's login.
void check_not_logged_in(const StateDirectory& directory, const NodeOptions& options);

/// Returns how many were running.
std::uint32_t bring_down(const StateDirectory& directory);

/// Opens an invitation on these terms, under a new key, at this connection's node.
Invitation make_invitation(Connection& connection, Invite terms);

}  // namespace souk
