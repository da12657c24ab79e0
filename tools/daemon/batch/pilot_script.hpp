// The shell script that a pilot's batch job runs.
#pragma once

#include "platform/membership/roster.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {

/// `options` and `gateway` are those of the node that submits it. The script holds the invitation.
std::string pilot_script(const NodeOptions& options, const Member& gateway, std::uint64_t number,
                         const std::string& invitation);

}  // namespace souk
