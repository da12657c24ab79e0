// Leaves the passes that a job needs if a node is to run it in a sandbox.
#pragma once

#include "agents/job/workflow.hpp"
#include "tools/client/connection.hpp"

namespace souk {

/// Only a login leaves any. The owner of a node needs none on it.
void leave_passes(const Connection& connection, const JobSpec& spec, const std::vector<Step>& steps);

}  // namespace souk
