// The options that describe a job.
#pragma once

#include <functional>
#include <string_view>

#include "tools/client/arguments.hpp"
#include "tools/client/dataflow.hpp"

namespace souk {

/// Hears what was assumed about a user's file.
using Remark = std::function<void(std::string_view)>;
inline void ignore_remark(std::string_view /*sentence*/) {}

/// Those that say which tasks there are, and which files they have. A retry can change neither.
std::vector<Option> task_set_options();
std::vector<Option> file_options();
std::vector<Option> job_options();
/// It is not applied with the others, since only a grid can tell which jobs it means.
Option after_option();
/// All of the above.
std::vector<Option> submission_options();

/// One task, to run from this directory and environment. Throws Error, as do all that follow.
JobSpec new_job(std::vector<Bytes> command);

/// Changes only what the arguments mention. An error about an option starts with its name.
void apply_job_options(const Arguments& arguments, JobSpec& spec);
/// Returns the tasks' lines. It comes after the other options, whose placeholders tell a table's header.
Bytes apply_task_set(const Arguments& arguments, JobSpec& spec, const Remark& remark);
void allow_checkpoints(ProcessLimits& limits);
void require_sound(const JobSpec& spec);

/// A job of one task that runs nothing, for asking where such a job could run.
JobSpec describe_probe(Arguments arguments);

/// The job whose command the operands are.
JobDraft describe_job(const Arguments& arguments, const Remark& remark = ignore_remark);

/// Whether the job's program is one that this host could start, or one that is staged in.
bool program_is_here(const JobSpec& spec);

}  // namespace souk
