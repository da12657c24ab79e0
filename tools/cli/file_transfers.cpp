#include "tools/cli/file_transfers.hpp"

#include <fmt/format.h>

#include "platform/files/directory_identity.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/progress_bar.hpp"

namespace souk {
namespace {

std::size_t fetch_into(Connection& connection, JobHandle& job, const Manifest& files,
                       const std::string& directory) {
  const std::size_t count = download(connection, job.home(), files, directory, bar_for("fetching"));
  if (count > 0)
    notice(fmt::format("fetched {} of job {} into {}", count_of(count, "file"), job.label(), directory));
  return count;
}

int fetch(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  JobHandle job = JobHandle::named(connection, arguments.operands.front());
  const auto spec = job.ask<Spec>(AskSpec{});
  if (!stages_out(spec)) {
    notice(fmt::format("job {0} stages out no files; `souk logs {0}` shows what it printed", job.label()));
    return 0;
  }
  const std::string directory = arguments.value("to").value_or(
      is_seen_here(spec.spec.directory) ? spec.spec.directory.path
                                        : std::filesystem::current_path().string());
  if (!identify_directory(directory))
    throw Error(Fault::input, directory + " is not a directory; make it first");
  const bool has_ended = job.status().finished.has_value();
  const Manifest files = list_outputs(job);
  if (files.empty()) {
    notice(fmt::format("job {} has no outputs{}", job.label(), has_ended ? "" : " yet"));
  } else if (fetch_into(connection, job, files, directory) == 0) {
    notice(fmt::format("the outputs of job {} are in {} already", job.label(), directory));
  }
  if (!has_ended) notice(fmt::format("more may come; `souk wait {}` waits for the job to end", job.label()));
  return 0;
}

}  // namespace

Progress bar_for(const char* activity) {
  return [activity, bar = std::make_shared<ProgressBar>(), drawn = HostClock().now()](
             std::uint64_t done, std::uint64_t total) mutable {
    const Instant now = HostClock().now();
    if (now < drawn + ProgressBar::redraw_interval) return;
    drawn = now;
    bar->show(activity, done, total, fmt::format("{} of {}", format_size(done), format_size(total)));
  };
}

void fetch_if_undelivered(Connection& connection, JobHandle& job) {
  const std::optional<DirectoryIdentity> directory = directory_awaiting_outputs(job);
  if (!directory) return;
  if (!is_seen_here(*directory))
    return notice(fmt::format("the outputs of job {0} are at its home; `souk fetch {0}` brings them here",
                              job.label()));
  fetch_into(connection, job, list_outputs(job), directory->path);
}

Command fetch_command() {
  return {
      .name = "fetch",
      .summary = "Bring a job's staged outputs to this host",
      .operands = Operands::one,
      .operand_name = "JOB",
      .options = {{"to", "DIR", "Write them here"}},
      .footer =
          "They go to the directory that the job was submitted in or, if this host lacks it, to the\n"
          "current one. Files that are right already are left alone; others of the same name are replaced.",
      .run = fetch};
}

}  // namespace souk
