// The commands that describe jobs: status and tasks.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include "agents/job/shell_script.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/listings.hpp"
#include "tools/cli/money_advice.hpp"
#include "tools/client/agent_job.hpp"
#include "tools/client/job_search.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr std::size_t value_bytes_shown = 60;

std::string local_time(WallTime time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::localtime(std::chrono::system_clock::to_time_t(time)));
}

Json reason_of(const Cause& cause) {
  return cause.reason == Reason::none ? Json() : Json(name_of(cause.reason));
}

void print_status(Connection& connection, const JobStatus& status) {
  const std::string label = job_label(connection, status.job);
  std::string text = fmt::format("job {} ({}): {}\n", label, printable(status.name), name_of(status.state));
  const auto add = [&](std::string_view heading, std::string_view value) {
    text += fmt::format("  {:<10} {}\n", heading, printable(value));
  };
  add("tasks", summarize(status.tasks) +
                   (status.tasks.queued > 0 ? fmt::format(", {} queued", status.tasks.queued) : ""));
  if (status.paused > 0)
    add("paused", fmt::format("{} of those running; `souk tasks {}` says why", status.paused, label));
  add("home", connection.name_of(status.home));
  add("submitted", local_time(status.submitted));
  if (status.finished) {
    add("finished", fmt::format("{}, after {}", local_time(*status.finished),
                                format_duration(*status.finished - status.submitted)));
  } else if (status.expected_finish) {
    add("expected", local_time(*status.expected_finish));
  }
  if (status.expectation) add("outlook", describe_expectation(status));
  if (status.spent > Credits{} || status.budget) {
    add("spent",
        format_credits(status.spent) + (status.budget ? " of " + format_credits(*status.budget) : ""));
  }
  if (status.funding != Funding::sound) add("credits", "it " + describe_funding(status));
  for (const FailureGroup& group : status.failures) add("failed", summarize(group, status.tasks.total));
  if (status.home_is_full && !status.finished) add("held up", full_home_advice);
  if (status.state == State::queued) add("waiting", fmt::format("`souk explain {}` says why", label));
  print(text);
}

void list_jobs(Connection& connection, bool as_json) {
  const std::vector<JobStatus> jobs = gather_jobs(connection, notice);
  if (as_json) {
    JsonArray array;
    for (const JobStatus& job : jobs) array.add(json_of_job(connection, job));
    return array.finish();
  }
  if (jobs.empty()) return notice("there are no jobs; start one with `souk submit`");
  TextTable table({"JOB", "STATE", "TASKS", "DONE", "RUNNING", "FAILED", "HOME", "SUBMITTED", "NAME"});
  for (const JobStatus& job : jobs) {
    const TaskCounts& tasks = job.tasks;
    table.add({job_label(connection, job.job), std::string(name_of(job.state)), std::to_string(tasks.total),
               std::to_string(tasks.done), std::to_string(tasks.running), std::to_string(tasks.failed),
               connection.name_of(job.home), local_time(job.submitted), job.name});
  }
  table.flush();
}

int status(const Arguments& arguments) {
  Connection connection(directory_of(arguments));
  if (arguments.operands.empty()) {
    list_jobs(connection, arguments.has("json"));
    return 0;
  }
  const JobStatus status = JobHandle::named(connection, arguments.operands.front()).status();
  if (arguments.has("json")) {
    print(dump(json_of_job(connection, status)) + '\n');
  } else {
    print_status(connection, status);
  }
  return 0;
}

State parse_state(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  for (const State state : {State::queued, State::running, State::done, State::failed, State::cancelled}) {
    if (name_of(state) == text) return state;
  }
  throw Error(Fault::input,
              fmt::format("--state needs queued, running, done, failed or cancelled, not '{}'", text));
}

std::vector<std::string> to_row(std::uint64_t number, const TaskResult& task, const std::string& node) {
  std::vector<std::string> row{std::to_string(number), std::string(name_of(task.state)), node,
                               std::to_string(task.attempts)};
  if (task.finished) {
    row.insert(row.end(), {format_duration(task.usage.run_time), format_duration(task.usage.cpu_time),
                           format_size(task.usage.max_rss), describe(task.cause)});
  }
  row.resize(8);
  if (task.is_paused()) row.back() = describe(task.cause);
  return row;
}

/// Such as "migrate:3 seed=1 note='a b'", and cut short so that one long value does not widen every row.
std::string describe(const TaskLabel& label) {
  std::vector<std::string> words;
  if (!label.step.empty()) words.push_back(label.name());
  for (const auto& [name, value] : label.parameters) {
    const Bytes shown = value.size() > value_bytes_shown ? value.substr(0, value_bytes_shown) + "..." : value;
    words.push_back(name + '=' + shell_quote(shown));
  }
  return fmt::to_string(fmt::join(words, " "));
}

int tasks(const Arguments& arguments) {
  ListTasks question;
  if (const auto text = arguments.value("state")) question.only = parse_state(*text);
  Connection connection(directory_of(arguments));
  JobHandle job = JobHandle::named(connection, arguments.operands.front());
  const bool as_json = arguments.has("json");
  JsonArray array;
  auto page = job.ask<TaskList>(question);
  // With --state, the first pages may be empty.
  while (page.tasks.empty() && page.next) page = job.ask<TaskList>(ListTasks{*page.next, question.only});
  const bool has_labels = !page.labels.empty();
  std::vector<std::string> headings{"TASK", "STATE", "NODE", "ATTEMPTS", "TIME", "CPU", "MEMORY", "REASON"};
  const bool has_hops =
      std::ranges::any_of(page.tasks, [](const auto& entry) { return entry.second.roaming.has_value(); });
  if (has_hops) headings.emplace_back("HOPS");
  if (has_labels) headings.emplace_back("WHICH");
  TextTable table(headings);
  for (;; page = job.ask<TaskList>(question)) {
    locate_agents(connection, job.id(), page);
    page.labels.resize(page.tasks.size());
    for (std::size_t index = 0; index < page.tasks.size(); ++index) {
      const auto& [number, task] = page.tasks[index];
      const std::string node = task.node ? connection.name_of(*task.whereabouts()) : "";
      if (as_json) {
        array.add(json_of_task(number, task, node, page.labels[index]));
        continue;
      }
      std::vector<std::string> row = to_row(number, task, node);
      if (has_hops) row.push_back(task.roaming ? std::to_string(task.roaming->hops) : "");
      if (has_labels) row.push_back(describe(page.labels[index]));
      table.add(std::move(row));
    }
    if (!page.next) break;
    question.from = *page.next;
  }
  as_json ? array.finish() : table.flush();
  return 0;
}

}  // namespace

Json json_of(const TaskCounts& tasks) {
  return {{"total", tasks.total}, {"queued", tasks.queued}, {"running", tasks.running},
          {"done", tasks.done},   {"failed", tasks.failed}, {"cancelled", tasks.cancelled}};
}

Json json_of_job(Connection& connection, const JobStatus& status) {
  Json failures = Json::array();
  for (const FailureGroup& group : status.failures) {
    failures.push_back({{"reason", reason_of(group.cause)},
                        {"exit_code", json_of(group.cause.exit_code)},
                        {"signal", json_of(group.cause.signal)},
                        {"detail", describe(group.cause)},
                        {"count", group.count},
                        {"example", group.example}});
  }
  return {
      {"id", json_of(connection, status.job)},
      {"name", status.name},
      {"account", status.account},
      {"home", connection.name_of(status.home)},
      {"state", name_of(status.state)},
      {"tasks", json_of(status.tasks)},
      {"paused", status.paused},
      {"spent", status.spent.whole()},
      {"out_of_credits", status.funding == Funding::budget_spent || status.funding == Funding::account_empty},
      {"outlook", status.expectation ? Json(name_of(status.expectation->verdict)) : Json()},
      {"expected_cost", status.expectation ? Json(status.expectation->cost.whole()) : Json()},
      {"expected_finish", json_of(status.expected_finish)},
      {"submitted", json_of(std::optional(status.submitted))},
      {"finished", json_of(status.finished)},
      {"failures", failures}};
}

Json json_of_task(std::uint64_t number, const TaskResult& task, const std::string& node,
                  const TaskLabel& label) {
  const bool has_ended = task.finished.has_value();
  Json row = Json::object();
  row.get_ref<Json::object_t&>().reserve(15);
  row["task"] = number;
  row["state"] = name_of(task.state);
  row["node"] = task.node ? Json(node) : Json();
  row["attempts"] = task.attempts;
  row["exit_code"] = json_of(task.cause.exit_code);
  row["signal"] = json_of(task.cause.signal);
  row["reason"] = reason_of(task.cause);
  row["cpu_seconds"] = has_ended ? Json(in_seconds(task.usage.cpu_time)) : Json();
  row["max_rss"] = has_ended ? Json(task.usage.max_rss) : Json();
  row["started"] = json_of(task.usage.started);
  row["finished"] = json_of(task.finished);
  row["detail"] = task.state == State::failed || task.is_paused() ? Json(describe(task.cause)) : Json();
  row["paused"] = task.is_paused();
  row["name"] = label.step.empty() ? Json() : Json(label.name());
  row["hops"] = task.roaming ? Json(task.roaming->hops) : Json();
  Json& parameters = row["parameters"] = Json::object();
  for (const auto& [name, value] : label.parameters) parameters[name] = value;
  return row;
}

Command status_command() {
  return {.name = "status",
          .summary = "Show how a job is doing, or list the jobs",
          .operands = Operands::at_most_one,
          .operand_name = "JOB",
          .options = {json_option()},
          .run = status};
}

Command tasks_command() {
  return {.name = "tasks",
          .summary = "List a job's tasks, with where each ran and how it ended",
          .operands = Operands::one,
          .operand_name = "JOB",
          .options = {{"state", "STATE", "Only those that are queued, running, done, failed or cancelled"},
                      json_option()},
          .run = tasks};
}

}  // namespace souk
