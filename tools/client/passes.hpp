// Leaves the passes that a job needs if a node is to run it in a sandbox.
#pragma once

#include "agents/job/workflow.hpp"
#include "tools/client/connection.hpp"

namespace souk {

/// None are needed while every node belongs to the job's own account.
void leave_passes(Connection& connection, const JobSpec& spec, const std::vector<Step>& steps);

}  // namespace souk
