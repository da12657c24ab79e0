// A job of several steps, each with a command and needs of its own, and what its tasks wait for.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "agents/job/job_spec.hpp"

namespace souk {

/// One [[task]] of a workflow file: a single task, an array or a sweep.
struct Step {
  std::string name;
  /// Its numbers are those of %{task}, and its environment holds only what differs from the job's. The name,
  /// bid, budget, deadline and `after` are the job's alone; `max_running` is a further limit for this step.
  JobSpec spec;
  /// The index in the job of its first task.
  TaskIndex first = 0;
  /// Earlier steps, by position, whose tasks must all succeed before any of this one's starts.
  RangeSet needs;
  /// Earlier steps that some task of this one reads from. Workflow::reads has it task by task.
  RangeSet sources;
  /// Whether outputs that another task reads come home too. Those that nobody reads always do.
  bool keep = false;
  SOUK_FIELDS(name, spec, first, needs, sources, keep)

  Range tasks() const { return {first, first + spec.numbers.size()}; }
  /// What %{task} and SOUK_TASK are for the job's task of this index.
  std::uint64_t number_of(TaskIndex task) const { return spec.numbers.number_of(task - first); }
};

/// The job's own spec numbers the tasks from 1 through the steps, and its command only names the file.
struct Workflow {
  std::vector<Step> steps;
  /// For each task that reads outputs of others, the indices of those, which are all below its own.
  std::map<TaskIndex, RangeSet> reads;
  SOUK_FIELDS(steps, reads)
};

/// The position of the step that has this task.
std::size_t step_of(std::span<const Step> steps, TaskIndex task);

/// With the job's environment and account, ready to run.
Recipe recipe_of(const Step& step, const JobSpec& job);

/// Why these cannot be the steps of that job; empty if they can.
std::string objection_to(std::span<const Step> steps, const JobSpec& job);
std::string objection_to(const Workflow& workflow, const JobSpec& job);

/// What tells a task from the others of its job.
struct TaskLabel {
  /// Empty outside a workflow.
  std::string step;
  /// Its number within the step, if that has several tasks.
  std::optional<std::uint64_t> number;
  /// Its columns, or its line under the name "line".
  std::vector<std::pair<std::string, Bytes>> parameters;
  SOUK_FIELDS(step, number, parameters)

  /// Such as stack or migrate:3.
  std::string name() const { return number ? step + ':' + std::to_string(*number) : step; }
};

/// A job that is no workflow has no steps.
TaskLabel label_of(const JobSpec& job, std::span<const Step> steps, TaskIndex task, std::string_view line);

}  // namespace souk
