// The last steps in making a job, which need a grid.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/client/dataflow.hpp"
#include "tools/client/staging.hpp"

namespace souk {

/// Throws Error if one of them does not exist.
std::vector<JobId> jobs_named(Connection& connection, const std::vector<std::string>& names);

/// Finds the jobs that it comes after, and sends its inputs ahead. `progress_of` is given each activity's
/// name.
void complete(Connection& connection, JobDraft& draft,
              const std::function<Progress(const char*)>& progress_of);

}  // namespace souk
