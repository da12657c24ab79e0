// One real node: a container with sockets, SQLite and processes around it.
#pragma once

#include <functional>

#include "tools/client/state_directory.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {

/// Runs until SIGTERM or SIGINT, then stops in good order; a second signal stops it at once.
/// The process must have one thread. Throws Error.
void run_node(const StateDirectory& directory, const NodeOptions& options, const std::string& default_name,
              const std::function<void()>& on_ready);

}  // namespace souk
