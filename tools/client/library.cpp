// The public face of this folder, which <souk/client.hpp> declares.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <souk/client.hpp>

#include "tools/client/agent_job.hpp"
#include "tools/client/own_bookings.hpp"
#include "tools/client/submission.hpp"
#include "tools/client/workflow_file.hpp"

namespace souk::client {
namespace {

constexpr Duration poll_interval = 1s;
/// For an answer that is due at the deadline.
constexpr Duration time_to_answer = 1s;
/// Any longer timeout is as good as none, and might overflow the clock.
constexpr std::chrono::milliseconds longest_wait = 100 * 365 * 24h;

template <class Action>
auto with_public_errors(const Action& action) try {
  return action();
} catch (const souk::Error& error) {
  throw Error(static_cast<Error::Kind>(error.fault()), error.what());
} catch (const std::filesystem::filesystem_error& error) {
  throw Error(Error::Kind::failed, error.what());
}

Arguments arguments_of(std::vector<std::string> command, const std::vector<Option>& options) {
  static const std::vector<souk::Option> known = submission_options();
  Arguments arguments{.operands = std::move(command)};
  for (const Option& option : options) {
    const auto refuse = [&](std::string_view why) {
      throw souk::Error(Fault::input, fmt::format("'{}' {}; see `souk submit --help`", option.name, why));
    };
    const auto rule = std::ranges::find(known, option.name, &souk::Option::name);
    if (rule == known.end()) refuse("is not the name of a job option");
    if (rule->value.empty() && option.value) refuse("takes no value");
    if (!rule->value.empty() && !option.value) refuse("needs a value");
    if (!rule->repeats && arguments.has(option.name)) refuse("is given twice");
    arguments.options[option.name].push_back(option.value.value_or(""));
  }
  if (arguments.operands.empty() && !arguments.has("agent"))
    throw souk::Error(Fault::input, "the command is empty; give at least a program");
  return arguments;
}

static_assert(static_cast<int>(State::cancelled) == static_cast<int>(last_of(souk::State{})));

Status status_from(const JobStatus& status) {
  const souk::TaskCounts& tasks = status.tasks;
  return {.name = status.name,
          .state = static_cast<State>(status.state),
          .has_ended = status.finished.has_value(),
          .tasks = {tasks.total, tasks.queued, tasks.running, tasks.done, tasks.failed, tasks.cancelled},
          .spent = status.spent.whole()};
}

Task task_from(Connection& connection, std::uint64_t number, const TaskResult& result,
               const TaskLabel& label) {
  const bool has_failed = result.state == souk::State::failed;
  return {.number = number,
          .state = static_cast<State>(result.state),
          .node = result.node ? connection.name_of(*result.whereabouts()) : "",
          .attempts = result.attempts,
          .exit_code = result.cause.exit_code,
          .signal = result.cause.signal,
          .reason = std::string(has_failed ? name_of(result.cause.reason) : ""),
          .detail = has_failed ? describe(result.cause) : "",
          .run_time = result.usage.run_time,
          .cpu_time = result.usage.cpu_time,
          .max_rss = result.usage.max_rss,
          .name = label.name(),
          .hops = result.roaming.value_or(Roaming{}).hops};
}

/// While it lasts, questions wait for a home that is away, but not past the deadline.
class Vigil {
 public:
  Vigil(Connection& connection, JobHandle& job, Instant deadline) : connection_(connection), job_(job) {
    job.persist([](const std::string& /*trouble*/) {});
    connection.while_waiting([deadline] {
      if (HostClock().now() - time_to_answer > deadline)
        throw souk::Error(Fault::unreachable, "timed out; the job's home does not answer");
    });
  }
  Vigil(const Vigil&) = delete;
  Vigil& operator=(const Vigil&) = delete;
  ~Vigil() {
    job_.persist(nullptr);
    connection_.while_waiting([] {});
  }

 private:
  Connection& connection_;
  JobHandle& job_;
};

JobStatus await_end(Connection& connection, JobHandle& job, Instant deadline) {
  const Vigil vigil(connection, job, deadline);
  const HostClock clock;
  while (true) {
    JobStatus status = job.status(std::clamp(deadline - clock.now(), Duration(0), poll_interval));
    if (status.finished || clock.now() >= deadline) return status;
  }
}

void fetch_outputs(Connection& connection, JobHandle& job) {
  const std::optional<DirectoryIdentity> directory = directory_awaiting_outputs(job);
  if (!directory || !is_seen_here(*directory)) return;
  const Manifest files = list_outputs(job);
  download(connection, job.home(), files, directory->path);
}

}  // namespace

struct Grid::Parts {
  explicit Parts(StateDirectory directory) : connection(std::move(directory)) {}
  Connection connection;
};

struct Job::Parts {
  std::shared_ptr<Connection> connection;
  JobHandle handle;
  /// Knowing that it does not saves a question at the end of each job.
  bool may_stage_out = true;
};

Grid::Grid(const std::optional<std::string>& directory)
    : parts_(with_public_errors([&] { return std::make_shared<Parts>(StateDirectory::chosen(directory)); })) {
}

Job Grid::submit(std::vector<std::string> command, const std::vector<Option>& options) const {
  return with_public_errors([&] {
    Connection& connection = parts_->connection;
    JobDraft draft = draft_job(arguments_of(std::move(command), options), ignore_remark);
    complete(connection, draft, [](const char* /*activity*/) { return Progress(); });
    return Job(std::make_shared<Job::Parts>(
        Job::Parts{{parts_, &connection},
                   book_and_submit(connection, draft, ignore_remark),
                   draft.job.workflow || !draft.job.spec.recipe.outputs.empty()}));
  });
}

Job Grid::job(const std::string& id) const {
  return with_public_errors([&] {
    JobHandle handle = JobHandle::named(parts_->connection, id);
    handle.status();
    return Job(std::make_shared<Job::Parts>(Job::Parts{{parts_, &parts_->connection}, std::move(handle)}));
  });
}

std::string Job::id() const {
  return with_public_errors([&] { return parts_->handle.label(); });
}

Status Job::status() const {
  return with_public_errors([&] { return status_from(parts_->handle.status()); });
}

Status Job::wait() const { return wait_for(longest_wait); }

Status Job::wait_for(std::chrono::milliseconds timeout) const {
  return with_public_errors([&] {
    const Instant deadline = HostClock().now() + std::clamp(timeout, 0ms, longest_wait);
    const JobStatus status = await_end(*parts_->connection, parts_->handle, deadline);
    if (status.finished && parts_->may_stage_out) fetch_outputs(*parts_->connection, parts_->handle);
    return status_from(status);
  });
}

Status Job::cancel() const {
  return with_public_errors([&] { return status_from(parts_->handle.ask<JobStatus>(Cancel{})); });
}

std::vector<Task> Job::tasks() const {
  return with_public_errors([&] {
    std::vector<Task> tasks;
    for (std::optional<TaskIndex> from = 0; from;) {
      auto page = parts_->handle.ask<TaskList>(ListTasks{*from});
      locate_agents(*parts_->connection, parts_->handle.id(), page);
      page.labels.resize(page.tasks.size());
      auto label = page.labels.begin();
      for (const auto& [number, result] : page.tasks)
        tasks.push_back(task_from(*parts_->connection, number, result, *label++));
      from = page.next;
    }
    return tasks;
  });
}

std::string Job::logs(Stream stream, std::optional<std::uint64_t> task) const {
  std::string text;
  read_logs([&](std::string_view piece) { text += piece; }, stream, task);
  return text;
}

void Job::read_logs(const std::function<void(std::string_view)>& take, Stream stream,
                    std::optional<std::uint64_t> task) const {
  ReadLogs request{.streams = {stream == Stream::out, stream == Stream::err}, .only = task};
  for (LogPage page; !page.at_end; request.cursor = page.cursor) {
    page = with_public_errors([&] { return parts_->handle.ask<LogPage>(request); });
    take(stream == Stream::out ? page.data.out : page.data.err);
  }
}

}  // namespace souk::client
