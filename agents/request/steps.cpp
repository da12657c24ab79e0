#include "agents/request/steps.hpp"

#include "agents/request/line_pages.hpp"
#include "platform/content/pattern.hpp"

namespace souk {
namespace {

constexpr std::size_t steps_on_a_page = 256;
constexpr std::size_t reads_on_a_page = 4096;

}  // namespace

Manifest select_inputs(const Manifest& files, const std::vector<Bytes>& patterns) {
  std::vector<ManifestEntry> entries;
  for (const Bytes& pattern : patterns)
    std::ranges::move(select(files, Pattern(workspace_name(pattern))), std::back_inserter(entries));
  return make_manifest(std::move(entries));
}

Needs needs_of(const Step& step, const JobSpec& job) {
  Needs needs = step.spec.recipe.needs;
  needs.account = job.account();
  needs.witness = job.recipe.needs.witness;
  return needs;
}

void Steps::store(Context& context, Workflow workflow) {
  replace(context, std::move(workflow.steps));
  std::map<TaskIndex, RangeSet> page;
  for (auto& [reader, sources] : workflow.reads) {
    page[reader] = std::move(sources);
    if (page.size() < reads_on_a_page && reader != workflow.reads.rbegin()->first) continue;
    context.put(job_tables::reads, {reader}, std::exchange(page, {}));
  }
}

std::map<TaskIndex, RangeSet> Steps::reads_in(const Records& records) {
  std::map<TaskIndex, RangeSet> reads;
  records.for_each<std::map<TaskIndex, RangeSet>>(job_tables::reads, [&](auto page) { reads.merge(page); });
  return reads;
}

void Steps::replace(Context& context, std::vector<Step> steps) {
  steps_ = std::move(steps);
  for (std::size_t first = 0; first < steps_.size(); first += steps_on_a_page) {
    const std::span page = std::span(steps_).subspan(first, std::min(steps_on_a_page, steps_.size() - first));
    context.put(job_tables::steps, {first}, page);
  }
}

void Steps::load(const Records& records) {
  records.for_each<std::vector<Step>>(job_tables::steps, [&](std::vector<Step> page) {
    std::ranges::move(page, std::back_inserter(steps_));
  });
}

Recipe Steps::recipe_of(TaskIndex task) const {
  return is_workflow() ? souk::recipe_of(steps_[position_of(task)], job_) : job_.recipe;
}

std::uint64_t Steps::number_of(TaskIndex task) const {
  return is_workflow() ? steps_[position_of(task)].number_of(task) : job_.numbers.number_of(task);
}

TaskNumbers Steps::numbers_covering(const RangeSet& tasks) const {
  if (!is_workflow()) return job_.numbers.covering(tasks);
  const Step& step = steps_[position_of(tasks.lowest())];
  RangeSet within;
  for (const Range& range : tasks.ranges())
    within.insert(Range{range.begin - step.first, range.end - step.first});
  return step.spec.numbers.covering(within).shifted_by(step.first);
}

std::map<TaskIndex, Bytes> Steps::lines_of(const Records& records, const RangeSet& tasks) const {
  return job_.has_lines ? read_lines(records, tasks) : std::map<TaskIndex, Bytes>();
}

bool Steps::holds_for_any(bool (*holds)(const JobSpec&)) const {
  return is_workflow() ? std::ranges::any_of(steps_, holds, &Step::spec) : holds(job_);
}

bool Steps::writes_files() const {
  return holds_for_any([](const JobSpec& spec) { return spec.writes_files(); });
}

bool Steps::runs_in_place() const {
  return holds_for_any([](const JobSpec& spec) { return spec.recipe.runs_in_place(); });
}

bool Steps::stages_out() const {
  return holds_for_any([](const JobSpec& spec) { return !spec.recipe.outputs.empty(); });
}

}  // namespace souk
