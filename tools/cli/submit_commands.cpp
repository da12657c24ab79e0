// The commands that start tasks: run, submit and retry.
#include <fmt/format.h>

#include <csignal>

#include "tools/cli/commands.hpp"
#include "tools/cli/dry_run.hpp"
#include "tools/cli/file_transfers.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/interrupts.hpp"
#include "tools/cli/money_advice.hpp"
#include "tools/cli/obstacles.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/job_options.hpp"
#include "tools/client/negotiation.hpp"
#include "tools/client/own_bookings.hpp"
#include "tools/client/passes.hpp"
#include "tools/client/reservations.hpp"
#include "tools/client/submission.hpp"
#include "tools/client/workflow_file.hpp"
#include "tools/daemon/background.hpp"

namespace souk {
namespace {

// As a shell and timeout(1) have them.
constexpr int cannot_start_status = 127;
constexpr int time_limit_status = 124;

constexpr std::size_t kinds_advised_on = 16;

constexpr const char* placeholder_help =
    "No shell is involved. %{task}, %{line} and a table's %{COLUMN} are replaced in arguments and paths.\n"
    "FILE.toml is a workflow, whose tasks take these options as their defaults.\n"
    "Tasks get SOUK_JOB, SOUK_TASK, SOUK_LINE, SOUK_NODE, SOUK_ATTEMPT, SOUK_CPUS and OMP_NUM_THREADS.\n"
    "Their standard input is empty.\n";

Option wait_option() { return {"wait", "", "Also wait for the job to end, as `souk wait` does"}; }

Option dry_run_option() { return {"dry-run", "", "Check the job and print its commands, but run nothing"}; }

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> options;
  for (const std::vector<Option>& group : groups) options.insert(options.end(), group.begin(), group.end());
  return options;
}

/// What would mend the two usual reasons for a program not being found; empty if it is neither.
std::string hint_about_program(const Recipe& recipe) {
  const std::string& program = recipe.command.front();
  if (access(program.c_str(), X_OK) != 0)
    return program.find(' ') == std::string::npos ? "" : "no shell is involved, so use sh -c '...'";
  if (program.starts_with('/')) return "";
  if (!recipe.runs_in_place())
    return "scratch directories start empty, so use --stage-in or give its full path";
  return program.find('/') == std::string::npos ? "for the one in this directory, write ./" + program : "";
}

void warn_of_missing_program(const JobSpec& spec) {
  if (program_is_here(spec)) return;
  const std::string hint = hint_about_program(spec.recipe);
  notice(fmt::format("there is no program {} to run; {}", spec.recipe.command.front(),
                     hint.empty() ? "tasks will fail on nodes that lack it too" : hint));
}

/// The job's own spec, or for a workflow those of its first few steps that differ in program or needs.
std::vector<JobSpec> kinds_of_task(const JobSpec& job, std::span<const Step> steps) {
  if (steps.empty()) return {job};
  std::vector<JobSpec> kinds;
  for (const Step& step : steps) {
    const auto is_alike = [&](const JobSpec& kind) {
      return kind.recipe.command.front() == step.spec.recipe.command.front() &&
             kind.recipe.needs.requirements == step.spec.recipe.needs.requirements;
    };
    if (kinds.size() < kinds_advised_on && std::ranges::none_of(kinds, is_alike))
      kinds.emplace_back(step.spec).recipe = recipe_of(step, job);
  }
  return kinds;
}

std::vector<JobSpec> kinds_of_task(const Submit& job) {
  return kinds_of_task(job.spec, job.workflow ? job.workflow->steps : std::span<const Step>());
}

void advise(Connection& connection, const JobHandle& job, const std::vector<JobSpec>& kinds,
            bool at_submission) {
  std::vector<Needs> seen;
  for (const JobSpec& kind : kinds) {
    if (std::ranges::count(seen, kind.recipe.needs) == 0)
      advise_on_placement(connection, job, seen.emplace_back(kind.recipe.needs), at_submission,
                          Stay::of(kind.recipe.limits, {}));
  }
}

int dry_run(const JobDraft& draft) {
  const Submit& job = draft.job;
  print_commands(job);
  for (const BookingDraft& booking : draft.bookings)
    notice(fmt::format("would book {}: {}", booking.name,
                       as_keys(order_for(booking, job.workflow->steps).slot)));
  for (const JobSpec& kind : kinds_of_task(job)) warn_of_missing_program(kind);
  return 0;
}

int exit_as_tasks_did(JobHandle& job, const JobStatus& status, const JobSpec& spec) {
  if (status.state == State::done) return 0;
  if (status.state != State::failed) {
    report_ending(job, status);
    return 1;
  }
  const Cause& cause = status.failures.front().cause;
  if (status.tasks.total > 1) {
    report_ending(job, status);
  } else if (cause.reason != Reason::exit) {
    const bool is_missing = cause.reason == Reason::cannot_start && !program_is_here(spec);
    const std::string hint = is_missing ? hint_about_program(spec.recipe) : "";
    notice(
        fmt::format("job {} failed: {}{}{}", job.label(), describe(cause), hint.empty() ? "" : "; ", hint));
  }
  if (cause.reason == Reason::cannot_start) return cannot_start_status;
  if (cause.reason == Reason::time_limit) return time_limit_status;
  if (cause.signal) return exit_status_for(*cause.signal);
  return cause.reason == Reason::exit ? cause.exit_code.value_or(1) : 1;
}

void cancel_on_interrupt(JobHandle& job, int signal) {
  job.persist(nullptr);
  catch_interrupts(
      fmt::format("gave up cancelling job {0}, which may go on; `souk cancel {0}` stops it", job.label()));
  if (job.ask<JobStatus>(Cancel{}).state != State::cancelled)
    return notice(fmt::format("job {} had ended already", job.label()));
  catch_interrupts(fmt::format("job {} is cancelled; its tasks are being stopped", job.label()));
  if (await_cancellation(job).finished && signal != SIGPIPE)
    notice(fmt::format("job {} was cancelled", job.label()));
}

int run(const Arguments& arguments) {
  JobDraft draft = draft_job(arguments, notice);
  if (arguments.has("dry-run")) return dry_run(draft);
  const std::vector<JobSpec> kinds = kinds_of_task(draft.job);
  const StateDirectory directory = directory_of(arguments);
  if (!directory.was_set_up() && !directory.running_node()) {
    try {
      bring_up(directory, {});
      notice("started a node on this machine; `souk down` stops it");
    } catch (const Error&) {
      // Another `souk run` may have been first.
      if (!directory.running_node()) throw;
    }
  }
  Connection connection(directory);
  complete(connection, draft, bar_for);
  std::signal(SIGPIPE, SIG_IGN);
  catch_interrupts("interrupted while submitting; `souk status` shows whether the job exists");
  JobHandle job = book_and_submit(connection, draft, notice);
  try {
    catch_interrupts(fmt::format("job {0} goes on; `souk cancel {0}` stops it", job.label()));
    connection.while_waiting(throw_if_interrupted);
    job.persist([](const std::string& trouble) { notice(trouble); });
    announce_expectation(job, draft.job.spec);
    bool has_advised = false;
    copy_logs(job, {.follow = true}, {STDOUT_FILENO, STDERR_FILENO}, [&] {
      if (std::exchange(has_advised, true) || job.status().state != State::queued) return;
      advise(connection, job, kinds, false);
    });
    const JobStatus status = await_end(job, never);
    fetch_if_undelivered(connection, job);
    return exit_as_tasks_did(job, status, kinds.front());
  } catch (const Interrupted& interrupt) {
    cancel_on_interrupt(job, interrupt.signal);
    return exit_status_for(interrupt.signal);
  }
}

int wait_if_asked(const Arguments& arguments, Connection& connection, const JobHandle& job) {
  std::vector<JobHandle> jobs{job};
  return arguments.has("wait") ? wait_for_jobs(connection, jobs, never) : 0;
}

int submit(const Arguments& arguments) {
  JobDraft draft = draft_job(arguments, notice);
  if (arguments.has("dry-run")) return dry_run(draft);
  Connection connection(directory_of(arguments));
  complete(connection, draft, bar_for);
  JobHandle job = book_and_submit(connection, draft, notice);
  print(job.label() + '\n');
  const std::vector<JobSpec> kinds = kinds_of_task(draft.job);
  for (const JobSpec& kind : kinds) warn_of_missing_program(kind);
  advise(connection, job, kinds, true);
  announce_expectation(job, draft.job.spec);
  return wait_if_asked(arguments, connection, job);
}

int retry(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  JobHandle job = JobHandle::named(connection, arguments.operands.front());
  auto before = job.ask<Spec>(AskSpec{});
  Retry order{std::move(before.spec), std::move(before.steps)};
  if (order.steps.empty()) {
    apply_job_options(arguments, order.spec);
  } else {
    apply_to_workflow(arguments, order.spec, order.steps);
  }
  if (arguments.has("after")) order.spec.after = jobs_named(connection, arguments.values("after"));
  if (std::ranges::count(order.spec.after, job.id()) > 0)
    throw Error(Fault::input,
                fmt::format("job {} cannot wait for itself; give --after another", job.label()));
  if (arguments.has("reservation")) resolve_reservations(connection, order.spec, order.steps);
  require_sound(order.spec);
  leave_passes(connection, order.spec, order.steps);
  const auto status = job.order<JobStatus>(order);
  if (status.state == State::done) {
    notice(fmt::format("every task of job {} has succeeded; there is nothing to retry", job.label()));
    return 0;
  }
  notice(fmt::format("running {} of job {} again", count_of(status.tasks.total - status.tasks.done, "task"),
                     job.label()));
  advise(connection, job, kinds_of_task(order.spec, order.steps), true);
  announce_expectation(job, order.spec);
  return wait_if_asked(arguments, connection, job);
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run a command on the grid, show its output and exit as it did",
          .operands = Operands::program,
          .operand_name = "-- PROGRAM [ARGUMENT...] | FILE.toml",
          .options = joined({submission_options(), {dry_run_option()}}),
          .footer = fmt::format(
              "{}Ctrl-C cancels the job. If no grid was ever set up, this starts one node here.\n\n"
              "Example:\n  souk run --array 1-8 -- ./simulate --seed %{{task}}",
              placeholder_help),
          .run = run};
}

Command submit_command() {
  return {
      .name = "submit",
      .summary = "Queue a job, and print its id once it is on disk",
      .operands = Operands::program,
      .operand_name = "-- PROGRAM [ARGUMENT...] | FILE.toml",
      .options = joined({submission_options(), {dry_run_option(), wait_option()}}),
      .footer = fmt::format(
          "{}\nExamples:\n  souk submit --array 1-1000 --stdout 'out/%{{task}}.txt' -- ./simulate %{{task}}\n"
          "  ls *.wav | souk submit --each-line - -- flac %{{line}}",
          placeholder_help),
      .run = submit};
}

Command retry_command() {
  return {.name = "retry",
          .summary = "Run again the tasks of a finished job that did not succeed",
          .operands = Operands::one,
          .operand_name = "JOB",
          .options = joined({job_options(), {after_option(), wait_option()}}),
          .footer =
              "Options that are not given stay as they were. In a workflow, they apply to every "
              "task.\n\nExample:\n  souk retry last --mem 8G",
          .run = retry};
}

}  // namespace souk
