// `souk snakemake`: the commands of the profile in deploy/snakemake.
#include <fmt/format.h>
#include <poll.h>

#include <csignal>
#include <thread>

#include "platform/process/own_program.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/obstacles.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/prompt_answer.hpp"
#include "tools/cli/snakemake_job.hpp"
#include "tools/client/job_options.hpp"
#include "tools/client/spawn.hpp"
#include "tools/client/submission.hpp"

namespace souk {
namespace {

constexpr Duration status_patience = 5s;
constexpr Duration reconnect_interval = 250ms;
/// Snakemake kills its cancel command after 2 s.
constexpr std::chrono::milliseconds cancel_foreground_time = 1s;
constexpr Duration cancel_patience = 10min;

/// Waits for a node that is down, since a failed submission would end the whole workflow.
void await_grid(const StateDirectory& directory, std::optional<Connection>& connection) {
  for (bool has_warned = false; !connection;) {
    try {
      connection.emplace(directory).roster();
    } catch (const Error& error) {
      connection.reset();
      if (error.fault() != Fault::unreachable || !directory.was_set_up()) throw;
      if (!std::exchange(has_warned, true)) notice(fmt::format("{}; waiting for it", error.what()));
      std::this_thread::sleep_for(reconnect_interval);
    }
  }
}

int submit_script(const Arguments& arguments) {
  JobDraft draft = describe_job(snakemake_job(arguments.operands.back(), arguments), notice);
  std::optional<Connection> connection;
  await_grid(directory_of(arguments), connection);
  const JobHandle job = JobHandle::submit(*connection, draft.job);
  // Snakemake keeps the id, and may resume on another host or after the node has been renamed.
  print(fmt::format("{}@/{:x}\n", job.id().serial, static_cast<std::uint64_t>(job.id().origin)));
  advise_on_placement(*connection, job, draft.job.spec.recipe.needs, true);
  return 0;
}

std::string word_for_state(const Arguments& arguments) {
  bool has_connected = false;
  try {
    Connection connection(directory_of(arguments));
    has_connected = true;
    JobHandle job = JobHandle::named(connection, arguments.operands.back());
    const JobStatus status = job.status();
    // Until its processes are gone, a second attempt would share their files.
    if (!status.finished) return "running\n";
    report_ending(job, status);
    return status.state == State::done ? "success\n" : "failed\n";
  } catch (const Error& error) {
    notice(error.what());
    return has_connected && error.fault() != Fault::unreachable ? "failed\n" : "running\n";
  }
}

int print_state(const Arguments& arguments) {
  // Ctrl-C reaches this process too, and Snakemake takes its death for a broken profile.
  std::signal(SIGINT, SIG_IGN);
  answer_within(
      status_patience, [&] { return word_for_state(arguments); }, "running\n");
}

/// Removes the jobs that are settled, from the end: the first ones are likely to have ended long ago.
void cancel_from_last(const StateDirectory& directory, std::vector<std::string>& names) try {
  Connection connection(directory);
  for (auto name = names.end(); name != names.begin();) {
    try {
      JobHandle::named(connection, *--name).ask<JobStatus>(Cancel{});
    } catch (const Error& error) {
      if (error.fault() == Fault::unreachable) continue;
    }
    name = names.erase(name);
  }
} catch (const Error&) {
  // The node is down, and is tried again.
}

/// Returns whether all have been cancelled, or have turned out not to exist.
bool keep_cancelling(const StateDirectory& directory, std::vector<std::string> names) {
  const HostClock clock;
  for (const Instant deadline = clock.now() + cancel_patience;
       clock.now() < deadline && directory.was_set_up(); std::this_thread::sleep_for(reconnect_interval)) {
    cancel_from_last(directory, names);
    if (names.empty()) return true;
  }
  return false;
}

/// The work is done by a child that outlives this process, so that neither a slow disk nor an outage leaves
/// jobs running.
int cancel_scripts(const Arguments& arguments) {
  const StateDirectory directory = directory_of(arguments);
  auto [outcome, reporter] = make_pipe();
  const pid_t child = fork();
  if (child < 0) throw_errno("cannot make a process");
  if (child == 0) {
    setsid();
    const Descriptor nothing(open("/dev/null", O_RDWR));
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), stream);
    if (keep_cancelling(directory, {arguments.operands.begin() + 1, arguments.operands.end()}))
      std::ignore = write_all(reporter.get(), "done");
    _exit(0);
  }
  reporter.reset();
  pollfd ready{outcome.get(), POLLIN, 0};
  if (poll(&ready, 1, cancel_foreground_time.count()) == 0) {
    notice("cancelling goes on in the background, for up to 10 minutes; `souk status` shows what is left");
  } else if (read_to_end(outcome.get()).empty()) {
    throw Error(Fault::unreachable, "no grid in " + directory.path().string() + "; nothing was cancelled");
  }
  return 0;
}

int print_profile() {
  const std::filesystem::path profile = own_prefix() / "share/souk/snakemake";
  if (!std::filesystem::exists(profile)) {
    throw Error(Fault::operation, fmt::format("{} is not installed; in Souk's sources it is deploy/snakemake",
                                              profile.string()));
  }
  print(profile.string() + '\n');
  return 0;
}

int serve_snakemake(const Arguments& arguments) {
  const std::string& verb = arguments.operands.front();
  const std::size_t count = arguments.operands.size() - 1;
  if (verb == "profile" && count == 0) return print_profile();
  if (verb == "submit" && count == 1) return submit_script(arguments);
  if (verb == "status" && count == 1) return print_state(arguments);
  if (verb == "cancel") return cancel_scripts(arguments);
  throw Error(Fault::input,
              "give profile, submit SCRIPT, status JOB or cancel JOB...; see `souk snakemake --help`");
}

}  // namespace

Command snakemake_command() {
  return {.name = "snakemake",
          .summary = "Print where the Snakemake profile is, or act as one of its commands",
          .operands = Operands::several,
          .operand_name = "profile|submit|status|cancel ARGUMENT",
          .options = job_options(),
          .footer =
              "A rule's threads, mem_mb, runtime and gpu become --cpus, --mem, --time-limit and --gpus.\n"
              "The options are for submit, and apply to rules that do not say otherwise.\n\n"
              "Example:\n  snakemake --profile \"$(souk snakemake profile)\"",
          .run = serve_snakemake};
}

}  // namespace souk
