// Follows jobs as they run: their progress, their output and how they end.
#pragma once

#include "tools/client/job_handle.hpp"

namespace souk {

inline constexpr const char* full_home_advice =
    "the disk at its home is full; make room there, or `souk forget` old jobs";

/// "3 of 10 tasks done, 2 running, 1 failed".
std::string summarize(const TaskCounts& tasks);
/// "2 tasks, such as task 7: exit code 3".
std::string summarize(const FailureGroup& group, std::uint64_t total);
/// Says on standard error why a job did not succeed, if it did not.
void report_ending(JobHandle& job, const JobStatus& status);

/// Shows a progress bar on a terminal. Returns the last status, which has not `finished` if time ran out.
JobStatus await_end(JobHandle& job, Instant deadline);

/// Waits for each job in turn, and says what became of them. Returns the exit status.
int wait_for_jobs(Connection& connection, std::vector<JobHandle>& jobs, Instant deadline);

/// Copies logs to the descriptors, where -1 leaves a stream out. `on_quiet` is called when nothing has come
/// for a while.
void copy_logs(JobHandle& job, ReadLogs request, const PerStream<int>& descriptors,
               const std::function<void()>& on_quiet);

/// Returns the status once the job's processes are gone, or after a while if some node does not answer.
JobStatus await_cancellation(JobHandle& job);

}  // namespace souk
