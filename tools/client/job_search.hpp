// Finds the jobs of a client's account.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/client/job_handle.hpp"

namespace souk {

/// Oldest first: those that live on the client's node or were submitted there and, for a login that has gone
/// through other nodes, those on every node. `warn` is told of what had to be left out.
std::vector<JobStatus> gather_jobs(Connection& connection,
                                   const std::function<void(const std::string&)>& warn);

/// Throws Error if there is none.
JobId last_job(Connection& connection);

}  // namespace souk
