// The options that describe a job.
#pragma once

#include "agents/protocol/job_protocol.hpp"
#include "tools/cli/command_line.hpp"

namespace souk {

/// Those that say which tasks there are, which a retry cannot change.
std::vector<Option> task_set_options();
std::vector<Option> job_options();

/// Changes only what the arguments mention. Throws Error.
void apply_job_options(const Arguments& arguments, JobSpec& spec);

/// A job of one task that runs nothing, for asking where such a job could run. Throws Error.
JobSpec describe_probe(Arguments arguments);

/// A new job, to run from this directory and environment. Throws Error.
Submit describe_job(const Arguments& arguments);

/// Whether the job's program is one that this host could start.
bool program_is_here(const JobSpec& spec);

}  // namespace souk
