// A keeper: the small process that stands between a node and one task at a time.
//
// It is the subreaper of everything the task starts, and enforces the task's limits and lease. It needs
// nothing from the node to do so, and when the node dies it kills them all.
#pragma once

#include <string>

#include "platform/core/descriptor.hpp"

namespace souk {

/// Makes this process a subreaper, and returns a descriptor that is readable when a child has ended.
/// SIGCHLD must be blocked.
Descriptor adopt_orphans();
void clear_signals(const Descriptor& signals);

/// Serves the node at the other end of `socket` until it hangs up.
void serve_as_keeper(Descriptor socket, const std::string& scratch_root);

}  // namespace souk
