// souk-bench: times jobs through the client library, leaving out the start of a `souk` process.
#include <fmt/format.h>

#include <filesystem>

#include "agents/job/limits.hpp"
#include "platform/files/directory_identity.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/job_handle.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr const char* usage =
    "usage: souk-bench run|submit JOBS TASKS PROGRAM [ARGUMENT...]\n"
    "Sends jobs one by one to the node in $SOUK_DIR, and prints the seconds that each took to end or to be\n"
    "accepted.";

/// As `souk submit --array 1-TASKS` has it.
Submit job_of_tasks(std::uint64_t tasks, std::vector<Bytes> command) {
  const DirectoryIdentity here = identify_directory(std::filesystem::current_path()).value();
  Environment environment = own_environment();
  std::erase_if(environment, [](const auto& entry) { return !travels_by_default(entry.first); });
  return {{.name = "bench",

           .recipe = {.command = std::move(command),
                      .environment = assignments_of(environment),
                      .needs = {.directory = here}},
           .numbers = TaskNumbers::from_one_to(tasks),
           .directory = here}};
}

void await_success(JobHandle& job) {
  JobStatus status;
  while (!status.finished) status = job.status(10s);
  if (status.state != State::done) throw Error(Fault::operation, fmt::format("job {} failed", job.label()));
}

void time_jobs(const std::vector<std::string>& words) {
  if (words.size() < 4 || (words[0] != "run" && words[0] != "submit")) throw Error(Fault::input, usage);
  const std::uint64_t jobs = parse_count("JOBS", words[1], 1, limits::open_jobs_at_home);
  const Submit submission =
      job_of_tasks(parse_count("TASKS", words[2], 1, limits::tasks_in_job), {words.begin() + 3, words.end()});
  Connection connection(StateDirectory::chosen(std::nullopt));
  const HostClock clock;
  for (std::uint64_t turn = 0; turn < jobs; ++turn) {
    const Instant start = clock.now();
    JobHandle job = JobHandle::submit(connection, submission);
    if (words[0] == "run") await_success(job);
    fmt::print("{}\n", in_seconds(clock.now() - start));
  }
}

}  // namespace
}  // namespace souk

int main(int count, char** arguments) try {
  souk::time_jobs({arguments + 1, arguments + count});
} catch (const souk::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return static_cast<int>(error.fault());
}
