// The jobs of a trial. Their output ends in a digest of itself, so a log with a gap or a foreign piece shows.
#pragma once

#include "agents/protocol/job_protocol.hpp"
#include "tools/sim/virtual/program.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::sim {

struct PlannedJob {
  /// Also the job's name and its first argument.
  std::size_t number = 0;
  Submit submission;
  Duration run_time{};
  std::size_t output_bytes = 0;
  std::size_t checkpoint_bytes = 0;
  /// Set if its tasks stage files.
  std::optional<std::size_t> staged_bytes;
  /// Every task with a multiple of this as its number fails; none if zero.
  std::uint64_t fails_every = 0;
  /// Those tasks fail only on their first attempt.
  bool recovers = false;

  /// From its submission.
  std::optional<Duration> deadline;
  std::optional<Credits> highest_budget;
  Duration submitted_at{};

  /// Set once the submission has been acknowledged.
  std::optional<JobId> id;
  bool may_be_cancelled = false;
  bool must_be_cancelled = false;
  bool may_be_retried = false;
  bool may_be_forgotten = false;

  const JobSpec& spec() const { return submission.spec; }
  bool fails(std::uint64_t task) const { return fails_every > 0 && task % fails_every == 0; }
};

/// Which task a run is of.
struct TaskName {
  std::size_t job = 0;
  std::uint64_t task = 0;
  auto operator<=>(const TaskName&) const = default;
};

/// Where there are floors, a job that bids nothing might never end.
PlannedJob draw_job(Random& random, std::size_t number, std::uint32_t grid_cpus, bool has_floors);
/// The job runs in place, or writes its files, in this directory.
void set_directory(PlannedJob& job, const DirectoryIdentity& directory);
std::string output_file(const TaskName& name);

TaskName name_of(const StartProcess& order);
/// `serial` tells this run from every other.
Program program_for(const PlannedJob& job, const RunFacts& facts, std::uint64_t serial);
/// Whether this is everything that one attempt of the task wrote, and nothing else.
bool is_whole_output(const PlannedJob& job, std::uint64_t task, std::string_view output);

}  // namespace souk::sim
