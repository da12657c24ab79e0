#include "agents/job/workflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "agents/job/limits.hpp"
#include "agents/protocol/guest_protocol.hpp"

namespace souk {
namespace {

bool is_below(const RangeSet& numbers, std::uint64_t end) {
  return numbers.empty() || numbers.ranges().back().end <= end;
}

std::string objection_to_step(const Step& step, std::size_t position, const JobSpec& job) {
  if (step.name.empty() || step.name.size() > limits::name_bytes)
    return fmt::format("a name needs 1 to {} bytes", limits::name_bytes);
  if (!is_below(step.needs, position) || !is_below(step.sources, position))
    return "it waits for a step that does not come before it";
  if (step.spec.has_lines && !job.has_lines) return "its lines are missing";
  return objection_to(step.spec);
}

}  // namespace

std::size_t step_of(std::span<const Step> steps, TaskIndex task) {
  return static_cast<std::size_t>(std::ranges::upper_bound(steps, task, {}, &Step::first) - steps.begin()) -
         1;
}

Recipe recipe_of(const Step& step, const JobSpec& job) {
  Recipe recipe = step.spec.recipe;
  const auto name_in = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  std::unordered_set<std::string_view> overridden;
  for (const Bytes& entry : step.spec.recipe.environment) overridden.insert(name_in(entry));
  for (const Bytes& entry : job.recipe.environment) {
    if (!overridden.contains(name_in(entry))) recipe.environment.push_back(entry);
  }
  recipe.needs.account = job.account();
  return recipe;
}

std::string objection_to(std::span<const Step> steps, const JobSpec& job) {
  if (job.numbers.size() > limits::tasks_in_workflow)
    return fmt::format("a workflow may have {} tasks; split it", limits::tasks_in_workflow);
  TaskIndex next = 0;
  std::unordered_set<std::string_view> names;
  bool has_agent = false;
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Step& step = steps[position];
    std::string objection = objection_to_step(step, position, job);
    if (step.first != next) objection = "its tasks do not follow those of the step before";
    if (!names.insert(step.name).second) objection = "another step has the same name";
    if (runs_agent(step.spec.recipe) && std::exchange(has_agent, true)) objection = second_agent_step;
    if (!objection.empty()) return fmt::format("task '{}': {}", step.name, objection);
    next = step.tasks().end;
  }
  return job.numbers == TaskNumbers::from_one_to(next) ? "" : "the steps do not add up to the job's tasks";
}

std::string objection_to(const Workflow& workflow, const JobSpec& job) {
  std::uint64_t links = 0;
  for (const auto& [task, writers] : workflow.reads) {
    if (task >= job.numbers.size() || !is_below(writers, task))
      return fmt::format("task {} reads from a task that does not come before it", task + 1);
    if ((links += writers.size()) <= limits::links_in_workflow) continue;
    return fmt::format(
        "tasks may read from {} others in all; name inputs and outputs more exactly, or gather the files in "
        "a task between",
        limits::links_in_workflow);
  }
  return objection_to(workflow.steps, job);
}

TaskLabel label_of(const JobSpec& job, std::span<const Step> steps, TaskIndex task, std::string_view line) {
  const Step* const step = steps.empty() ? nullptr : &steps[step_of(steps, task)];
  const JobSpec& spec = step != nullptr ? step->spec : job;
  TaskLabel label;
  if (step != nullptr) label.step = step->name;
  if (step != nullptr && spec.numbers.size() > 1) label.number = step->number_of(task);
  if (!spec.has_lines) return label;
  const std::vector<std::string>& columns = spec.recipe.columns;
  if (columns.empty()) label.parameters.emplace_back("line", line);
  std::vector<Bytes> fields = decode_row(line);
  for (std::size_t column = 0; column < std::min(columns.size(), fields.size()); ++column)
    label.parameters.emplace_back(columns[column], std::move(fields[column]));
  return label;
}

}  // namespace souk
