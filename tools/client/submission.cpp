#include "tools/client/submission.hpp"

#include "tools/client/reservations.hpp"

namespace souk {

std::vector<JobId> jobs_named(Connection& connection, const std::vector<std::string>& names) {
  std::vector<JobId> jobs;
  jobs.reserve(names.size());
  for (const std::string& name : names) jobs.push_back(JobHandle::named(connection, name).status().job);
  return jobs;
}

void complete(Connection& connection, JobDraft& draft,
              const std::function<Progress(const char*)>& progress_of) {
  JobSpec& spec = draft.job.spec;
  spec.after = jobs_named(connection, draft.after);
  resolve_reservations(connection, spec, draft.job.workflow ? draft.job.workflow->steps : std::span<Step>());
  if (draft.inputs.empty()) return;
  ScannedTree tree = scan_inputs(spec.directory.path, draft.inputs, progress_of("reading"));
  upload(connection, spec.directory.path, tree, progress_of("uploading"));
  draft.job.inputs = std::move(tree.manifest);
}

}  // namespace souk
