// What the page shows of one job. Each asks the job's home, and throws Error.
#pragma once

#include "tools/cli/json_output.hpp"

namespace souk::dashboard {

/// As `souk status`, with its budget, its deadline and its outlook in words.
Json report_status(Connection& connection, JobHandle& job);
/// Its steps and what they wait for, and when and where the first tasks of each ran.
Json report_course(Connection& connection, JobHandle& job);
/// The end of each of a task's two streams.
Json report_output(JobHandle& job, std::uint64_t task);

}  // namespace souk::dashboard
