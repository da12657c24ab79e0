// The commands that follow or end jobs: wait, logs, cancel and forget.
#include <fmt/format.h>

#include "agents/job/limits.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/interrupts.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr const char* job_help = "A JOB is a number where it was submitted, NUMBER@NODE anywhere, or last.";

/// Goes on to the other jobs after one has failed, and returns the worst exit status.
int for_each_job(Connection& connection, const Arguments& arguments,
                 const std::function<void(JobHandle)>& action) {
  int worst = 0;
  for (const std::string& name : arguments.operands) {
    try {
      action(JobHandle::named(connection, name));
    } catch (const Error& error) {
      notice(error.what());
      worst = std::max(worst, static_cast<int>(error.fault()));
    }
  }
  return worst;
}

int wait(const Arguments& arguments) {
  const auto timeout = arguments.value("timeout");
  const Instant deadline = timeout ? HostClock().now() + parse_duration("--timeout", *timeout) : never;
  Connection connection(directory_of(arguments));
  std::vector<JobHandle> jobs;
  for (const std::string& name : arguments.operands) jobs.push_back(JobHandle::named(connection, name));
  // A mistyped job should not come to light only after a week's wait for the one before it.
  for (std::size_t index = 1; index < jobs.size(); ++index) {
    if (jobs[index].id().origin == connection.self()) jobs[index].status();
  }
  return wait_for_jobs(connection, jobs, deadline);
}

/// The numbers of the tasks that a name such as stack or migrate:3 stands for.
Range tasks_named(JobHandle& job, const std::string& name) {
  const std::vector<Step> steps = job.ask<Spec>(AskSpec{}).steps;
  if (const auto step = std::ranges::find(steps, name, &Step::name); step != steps.end())
    return {step->first + 1, step->tasks().end + 1};
  const std::size_t colon = name.rfind(':');
  if (const auto step = std::ranges::find(steps, name.substr(0, colon), &Step::name); step != steps.end()) {
    const auto index =
        step->spec.numbers.index_of(parse_count("--task", name.substr(colon + 1), 0, limits::task_number));
    if (index) return {step->first + *index + 1, step->first + *index + 2};
  }
  throw Error(Fault::input,
              fmt::format("job {0} has no task '{1}'; `souk tasks {0}` lists them", job.label(), name));
}

int logs(const Arguments& arguments) {
  ReadLogs request{.follow = arguments.has("follow")};
  const std::optional<std::string> task = arguments.value("task");
  const bool is_name = task && task->find_first_not_of("-0123456789") != std::string::npos;
  if (task && !is_name) request.only = parse_count("--task", *task, 0, limits::task_number);
  Connection connection(directory_of(arguments));
  JobHandle job = JobHandle::named(connection, arguments.operands.front());
  if (request.follow) job.persist([](const std::string& trouble) { notice(trouble); });
  const PerStream<int> descriptors =
      arguments.has("stderr") ? PerStream<int>{-1, STDOUT_FILENO} : PerStream<int>{STDOUT_FILENO, -1};
  try {
    if (!is_name) copy_logs(job, request, descriptors, [] {});
    RangeSet(is_name ? tasks_named(job, *task) : Range{}).for_each([&](std::uint64_t number) {
      request.only = number;
      copy_logs(job, request, descriptors, [] {});
    });
  } catch (const Interrupted& interrupt) {
    return exit_status_for(interrupt.signal);
  }
  return 0;
}

int cancel(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  std::vector<JobHandle> stopping;
  const int status = for_each_job(connection, arguments, [&](JobHandle job) {
    const auto now = job.ask<JobStatus>(Cancel{});
    if (now.state != State::cancelled) notice(fmt::format("job {} had ended already", job.label()));
    if (now.state == State::cancelled && !now.finished) stopping.push_back(std::move(job));
  });
  for (JobHandle& job : stopping) await_cancellation(job);
  return status;
}

int forget(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  return for_each_job(connection, arguments, [](JobHandle job) { job.order<Agreed>(Forget{}); });
}

}  // namespace

Command wait_command() {
  return {.name = "wait",
          .summary = "Wait for jobs to end; exit 0 only if every task succeeded",
          .operands = Operands::several,
          .operand_name = "JOB",
          .options = {{"timeout", "D", "Give up after this long, with exit status 1; the jobs go on"}},
          .footer = job_help,
          .run = wait};
}

Command logs_command() {
  return {
      .name = "logs",
      .summary = "Print a job's output, byte for byte and in task order",
      .operands = Operands::one,
      .operand_name = "JOB",
      .options = {{"task", "TASK", "Only this task's: a number, or in a workflow a name such as migrate:3"},
                  {"stderr", "", "What the tasks wrote to standard error"},
                  {"follow", "", "Keep printing until the job ends"}},
      .footer = job_help,
      .run = logs};
}

Command cancel_command() {
  return {.name = "cancel",
          .summary = "Stop jobs, and return when their processes are gone",
          .operands = Operands::several,
          .operand_name = "JOB",
          .footer = job_help,
          .run = cancel};
}

Command forget_command() {
  return {.name = "forget",
          .summary = "Delete the records and logs of finished jobs, but never their output files",
          .operands = Operands::several,
          .operand_name = "JOB",
          .footer = job_help,
          .run = forget};
}

}  // namespace souk
