// What other commands share with those that start nodes.
#pragma once

#include "tools/client/arguments.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {

/// Those of --config, SOUK_JOIN and the command line, weakest first. Throws Error.
Settings settings_from(const Arguments& arguments);

}  // namespace souk
