// Reads a workflow file: TOML in which job options are keys.
#pragma once

#include "tools/client/job_options.hpp"

namespace souk {

/// Whether the operands are just the name of such a file.
bool names_workflow(const Arguments& arguments);

/// `arguments` override the file's top-level keys, and each task's own keys override both. Throws Error,
/// naming the file and line.
JobDraft describe_workflow(const std::string& file, std::string_view content, const Arguments& arguments,
                           const Remark& remark = ignore_remark);

/// Reads the file that `arguments` name.
JobDraft describe_workflow(const Arguments& arguments, const Remark& remark);

/// The workflow or the command that `arguments` name.
JobDraft draft_job(const Arguments& arguments, const Remark& remark);

/// For a retry: applies the options to the job and to each of its steps. Throws Error.
void apply_to_workflow(const Arguments& arguments, JobSpec& job, std::vector<Step>& steps);

}  // namespace souk
