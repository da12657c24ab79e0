#include "tools/dashboard/job_reports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/job/shell_script.hpp"
#include "tools/cli/listings.hpp"
#include "tools/cli/money_advice.hpp"

namespace souk::dashboard {
namespace {

constexpr std::size_t max_steps_drawn = 300;
constexpr std::uint64_t max_tasks_drawn = 1500;
/// Home answers with thousands of tasks, however few are wanted.
constexpr int max_task_pages = 12;
constexpr std::size_t max_command_shown = 400;
constexpr std::size_t output_bytes_shown = 4096;
/// Output can only be read from its start, so the end of a long one is not sought.
constexpr int max_output_pages = 8;

std::string command_of(const JobSpec& spec) {
  std::string text;
  for (const Bytes& word : spec.recipe.command) text += (text.empty() ? "" : " ") + shell_quote(word);
  return text.size() > max_command_shown ? text.substr(0, max_command_shown) + "..." : text;
}

Json positions_in(const RangeSet& steps) {
  Json positions = Json::array();
  steps.for_each([&](std::uint64_t position) { positions.push_back(position); });
  return positions;
}

/// Each step gets an equal share of the tasks that are drawn, until too many pages have been read.
void add_runs(Json& course, Connection& connection, JobHandle& job, const std::vector<Step>& steps) {
  const std::uint64_t share = max_tasks_drawn / steps.size();
  course["tasks_a_step"] = share;
  Json& runs = course["runs"] = Json::array();
  TaskList page;
  TaskIndex page_begins = 0;
  std::size_t position = 0;
  for (int pages = 0; position < steps.size() && pages < max_task_pages; ++position) {
    const Range tasks = steps[position].tasks();
    for (TaskIndex index = tasks.begin; index < std::min(tasks.end, tasks.begin + share); ++index) {
      if (index >= page_begins + page.tasks.size()) {
        page_begins = index;
        page = job.ask<TaskList>(ListTasks{index});
        ++pages;
      }
      const TaskResult& task = page.tasks.at(index - page_begins).second;
      if (!task.usage.started || !task.node) continue;
      runs.push_back({{"step", position},
                      {"number", steps[position].number_of(index)},
                      {"state", name_of(task.state)},
                      {"node", connection.name_of(*task.node)},
                      {"started", json_of(task.usage.started)},
                      {"finished", json_of(task.finished)}});
    }
  }
  course["steps_timed"] = position;
}

Json tail_of(JobHandle& job, std::uint64_t task, Stream stream) {
  ReadLogs question{.only = task};
  question.streams[stream] = true;
  Bytes tail;
  bool is_cut = false;
  bool at_end = false;
  for (int pages = 0; pages < max_output_pages && !at_end; ++pages) {
    const auto page = job.ask<LogPage>(question);
    tail += page.data[stream];
    is_cut |= tail.size() > output_bytes_shown;
    tail.erase(0, tail.size() - std::min(tail.size(), output_bytes_shown));
    question.cursor = page.cursor;
    at_end = page.at_end;
  }
  return {{"text", tail}, {"more_before", is_cut}, {"more_after", !at_end}};
}

}  // namespace

Json report_status(Connection& connection, JobHandle& job) {
  const JobStatus status = job.status();
  Json report = json_of_job(connection, status);
  report["budget"] = status.budget ? Json(status.budget->whole()) : Json();
  report["deadline"] = json_of(status.deadline);
  report["advice"] = describe_expectation(status);
  report["funding"] = describe_funding(status);
  return report;
}

Json report_course(Connection& connection, JobHandle& job) {
  const JobStatus status = job.status();
  auto plan = job.ask<Spec>(AskSpec{});
  const bool is_workflow = !plan.steps.empty();
  if (!is_workflow) {
    plan.steps = {{status.name, plan.spec}};
    plan.step_counts = {status.tasks};
  }
  const std::size_t all_steps = plan.steps.size();
  plan.steps.resize(std::min(all_steps, max_steps_drawn));
  Json steps = Json::array();
  for (std::size_t position = 0; position < plan.steps.size(); ++position) {
    const Step& step = plan.steps[position];
    steps.push_back({{"name", step.name},
                     {"tasks", json_of(plan.step_counts.at(position))},
                     {"reads", positions_in(step.sources)},
                     {"needs", positions_in(step.needs)}});
  }
  Json course{{"command", command_of(plan.spec)},
              {"workflow", is_workflow},
              {"ended", status.finished.has_value()},
              {"all_steps", all_steps},
              {"steps", std::move(steps)}};
  add_runs(course, connection, job, plan.steps);
  return course;
}

Json report_output(JobHandle& job, std::uint64_t task) {
  return {{"stderr", tail_of(job, task, Stream::err)}, {"stdout", tail_of(job, task, Stream::out)}};
}

}  // namespace souk::dashboard
