#include "tools/cli/following.hpp"

#include <fmt/format.h>

#include <csignal>

#include "tools/cli/file_transfers.hpp"
#include "tools/cli/interrupts.hpp"
#include "tools/cli/money_advice.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/pilot_watch.hpp"
#include "tools/cli/progress_bar.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr Duration poll_interval = 1s;
constexpr Duration log_patience = 500ms;
/// On top of the tasks' grace.
constexpr Duration cancellation_patience = 3s;

std::string progress_of(const JobStatus& status) {
  const Duration left = status.expected_finish.value_or(WallTime()) - HostClock().wall();
  if (left < 1s) return summarize(status.tasks);
  return fmt::format("{}, about {} left", summarize(status.tasks),
                     format_duration(std::chrono::round<std::chrono::seconds>(left)));
}

void warn_of_full_home(const JobHandle& job) {
  notice(fmt::format("job {} is held up: {}", job.label(), full_home_advice));
}

void pass_on(int descriptor, std::string_view bytes) {
  if (write_all(descriptor, bytes)) return;
  const int failure = errno;
  throw_if_interrupted();
  if (failure == EPIPE) throw Interrupted{SIGPIPE};
  throw Error(Fault::operation, "cannot write the output: " + errno_text(failure));
}

}  // namespace

std::string summarize(const TaskCounts& tasks) {
  std::string text = fmt::format("{} of {} done", tasks.done, count_of(tasks.total, "task"));
  if (tasks.running > 0) text += fmt::format(", {} running", tasks.running);
  if (tasks.failed > 0) text += fmt::format(", {} failed", tasks.failed);
  if (tasks.cancelled > 0) text += fmt::format(", {} cancelled", tasks.cancelled);
  return text;
}

std::string summarize(const FailureGroup& group, std::uint64_t total) {
  if (total == 1) return describe(group.cause);
  if (group.count == 1) return fmt::format("task {}: {}", group.example, describe(group.cause));
  return fmt::format("{} tasks, such as task {}: {}", group.count, group.example, describe(group.cause));
}

void report_ending(JobHandle& job, const JobStatus& status) {
  if (status.state == State::cancelled)
    notice(fmt::format("job {} was cancelled: {}", job.label(), summarize(status.tasks)));
  if (status.state != State::failed) return;
  std::vector<std::string> reasons;
  for (const FailureGroup& group : status.failures) reasons.push_back(summarize(group, status.tasks.total));
  notice(fmt::format("job {0} failed: {1}; see `souk logs {0} --stderr`", job.label(),
                     list_some(reasons, "; ")));
}

JobStatus await_end(JobHandle& job, Instant deadline) {
  const HostClock clock;
  const ProgressBar bar;
  Funding funding = Funding::sound;
  PilotWatch pilots;
  for (bool has_warned = false;;) {
    const Duration patience = std::clamp(deadline - clock.now(), Duration(0),
                                         bar.is_wanted() ? ProgressBar::redraw_interval : poll_interval);
    JobStatus status = job.status(patience);
    if (status.funding != Funding::sound && std::exchange(funding, status.funding) != status.funding) {
      bar.clear();
      notice(fmt::format("job {} {}", job.label(), describe_funding(status)));
    }
    if (status.finished || clock.now() >= deadline) return status;
    if (status.home_is_full && status.state != State::cancelled && !std::exchange(has_warned, true)) {
      bar.clear();
      warn_of_full_home(job);
    }
    for (const std::string& failure : pilots.news(job)) {
      bar.clear();
      notice(failure);
    }
    const TaskCounts& tasks = status.tasks;
    bar.show("job " + job.label(), tasks.total - tasks.queued - tasks.running, tasks.total,
             progress_of(status));
  }
}

int wait_for_jobs(Connection& connection, std::vector<JobHandle>& jobs, Instant deadline) {
  const HostClock clock;
  const auto goes_on = [](const JobHandle& job) {
    return fmt::format("job {0} goes on; `souk cancel {0}` stops it", job.label());
  };
  bool all_done = true;
  for (JobHandle& job : jobs) {
    const std::string farewell = "stopped waiting; " + goes_on(job);
    catch_interrupts(farewell);
    // An answer that is due at the deadline gets a moment to arrive.
    const Instant give_up_at = deadline == never ? never : deadline + 1s;
    connection.while_waiting([&] {
      throw_if_interrupted();
      if (clock.now() > give_up_at)
        throw Error(Fault::operation, "timed out; the job's home does not answer");
    });
    job.persist([](const std::string& trouble) { notice(trouble); });
    try {
      const JobStatus status = await_end(job, deadline);
      if (!status.finished)
        throw Error(Fault::operation,
                    fmt::format("timed out with {}; {}", summarize(status.tasks), goes_on(job)));
      fetch_if_undelivered(connection, job);
      report_ending(job, status);
      all_done &= status.state == State::done;
    } catch (const Interrupted& interrupt) {
      notice(farewell);
      return exit_status_for(interrupt.signal);
    }
  }
  return all_done ? 0 : 1;
}

void copy_logs(JobHandle& job, ReadLogs request, const PerStream<int>& descriptors,
               const std::function<void()>& on_quiet) {
  request.streams = {descriptors.out >= 0, descriptors.err >= 0};
  request.patience = request.follow ? log_patience : 0s;
  PilotWatch pilots;
  for (bool has_warned = false;;) {
    const auto page = job.ask<LogPage>(request, request.patience);
    if (page.restarted)
      notice(fmt::format("task {} has started afresh; its output begins again", *page.restarted));
    pass_on(descriptors.out, page.data.out);
    pass_on(descriptors.err, page.data.err);
    if (page.at_end) return;
    if (request.follow && page.home_is_full && !std::exchange(has_warned, true)) warn_of_full_home(job);
    if (std::exchange(request.cursor, page.cursor) != page.cursor) continue;
    on_quiet();
    for (const std::string& failure : pilots.news(job)) notice(failure);
  }
}

JobStatus await_cancellation(JobHandle& job) {
  const Duration grace = job.ask<Spec>(AskSpec{}).spec.recipe.limits.grace;
  JobStatus status = await_end(job, HostClock().now() + grace + cancellation_patience);
  if (!status.finished) {
    notice(fmt::format("job {} is cancelled; {} on nodes that do not answer will be stopped when they do",
                       job.label(), count_of(std::max<std::uint64_t>(1, status.tasks.running), "task")));
  }
  return status;
}

}  // namespace souk
