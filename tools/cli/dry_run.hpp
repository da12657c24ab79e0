// Shows what a job would run.
#pragma once

#include "agents/protocol/job_protocol.hpp"

namespace souk {

/// Each task's command as a shell would take it, in an order in which they could run.
void print_commands(const Submit& job);

}  // namespace souk
