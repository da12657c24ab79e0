#include "tools/sim/faults/pipeline.hpp"

#include <fmt/format.h>

#include "platform/codec/digest.hpp"

namespace souk::sim {
namespace {

std::string prefix_of(const PlannedJob& job, std::size_t step) {
  return fmt::format("{}-step{}-", job.number, step);
}

std::span<const Step> steps_of(const PlannedJob& job) {
  return job.submission.workflow ? std::span<const Step>(job.submission.workflow->steps)
                                 : std::span<const Step>();
}

std::size_t step_with(const PlannedJob& job, std::uint64_t task) {
  return steps_of(job).empty() ? 0 : step_of(steps_of(job), task - 1);
}

}  // namespace

void stage_files(Random& random, PlannedJob& job) {
  JobSpec& spec = job.submission.spec;
  spec.recipe.needs.directory.reset();
  spec.recipe.outputs = {prefix_of(job, 0) + "%{task}"};
  job.staged_bytes = random.chance(0.05) ? random.below(300 << 10) : 0;
  if (random.chance(0.3) || spec.has_lines) return;
  Workflow& workflow = job.submission.workflow.emplace();
  TaskIndex first = 0;
  for (std::size_t position = 0, count = 2 + random.below(2); position < count; ++position) {
    Step step{
        .name = fmt::format("step{}", position), .spec = spec, .first = first, .keep = random.chance(0.2)};
    step.spec.numbers = {};
    step.spec.numbers.append(first + 1, 1, 1 + random.below(4));
    step.spec.recipe.outputs = {prefix_of(job, position) + "%{task}"};
    if (position > 0) {
      step.spec.recipe.inputs = {prefix_of(job, position - 1) + '*'};
      step.sources.insert(position - 1);
      for (TaskIndex task = first; task < step.tasks().end; ++task)
        workflow.reads[task] = RangeSet(workflow.steps.back().tasks());
    }
    first = step.tasks().end;
    workflow.steps.push_back(std::move(step));
  }
  spec.recipe.outputs.clear();
  spec.numbers = TaskNumbers::from_one_to(first);
}

VirtualTree outputs_of(const PlannedJob& job, std::uint64_t task, const VirtualTree& workspace) {
  Bytes read = std::to_string(task);
  for (const auto& [path, file] : workspace) read += path + file.content;
  return {{prefix_of(job, step_with(job, task)) + std::to_string(task),
           {std::to_string(digest(read)) + Bytes(job.staged_bytes.value_or(0), '.')}}};
}

VirtualTree expected_outputs_of(const PlannedJob& job, std::uint64_t task) {
  VirtualTree inputs;
  if (const std::size_t step = step_with(job, task); step > 0) {
    const Range sources = steps_of(job)[step - 1].tasks();
    for (TaskIndex source = sources.begin; source < sources.end; ++source)
      inputs.merge(expected_outputs_of(job, source + 1));
  }
  return outputs_of(job, task, inputs);
}

}  // namespace souk::sim
