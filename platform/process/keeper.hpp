// A keeper: the small process that stands between a node and one task at a time.
//
// It is the subreaper of everything the task starts, and enforces the task's limits and lease. It needs
// nothing from the node to do so, and when the node dies it kills them all.
#pragma once

#include <string>

#include "platform/core/descriptor.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/files/privacy.hpp"
#include "platform/process/keeper_rules.hpp"

namespace souk {

/// What `ps` calls a keeper or a nursery.
inline constexpr const char* keeper_name = "task-keeper";

/// To the node, which then hangs up unless an order is on its way. An idle node should hold little memory.
struct KeeperIsIdle {
  SOUK_MESSAGE(KeeperIsIdle)
};

/// Signals meant for the node, such as Ctrl-C, must not end the processes that clean up after it.
void detach_from_node();

/// Makes this process a subreaper, and returns a descriptor that is readable when a child has ended.
/// SIGCHLD must be blocked.
Descriptor adopt_orphans();
void clear_signals(const Descriptor& signals);

/// Serves the node at the other end of `socket` until it hangs up. `privacy` is null within a
/// lodging, where a guest's run needs no further isolation, and its order has the terms of the node's rules.
void serve_as_keeper(Descriptor socket, const std::string& scratch_root, const Privacy* privacy,
                     const KeeperRules& rules = {});

}  // namespace souk
