// Which spec each task of a job follows: the job's own or, in a workflow, its step's.
#pragma once

#include "agents/job/workflow.hpp"
#include "agents/request/job_records.hpp"
#include "platform/container/context.hpp"

namespace souk {

/// The entries that a task with these input patterns gets.
Manifest select_inputs(const Manifest& files, const std::vector<Bytes>& patterns);

Needs needs_of(const Step& step, const JobSpec& job);

class Steps {
 public:
  explicit Steps(const JobSpec& job) : job_(job) {}

  void store(Context& context, Workflow workflow);
  /// For a retry, in which the same tasks read the same files.
  void replace(Context& context, std::vector<Step> steps);
  void load(const Records& records);
  /// For each task that reads outputs of others, those tasks.
  static std::map<TaskIndex, RangeSet> reads_in(const Records& records);

  const JobSpec& job() const { return job_; }
  /// Empty unless the job is a workflow.
  const std::vector<Step>& all() const { return steps_; }
  bool is_workflow() const { return !steps_.empty(); }
  std::size_t position_of(TaskIndex task) const { return is_workflow() ? step_of(steps_, task) : 0; }
  const JobSpec& spec_of(TaskIndex task) const {
    return is_workflow() ? steps_[position_of(task)].spec : job_;
  }
  Recipe recipe_of(TaskIndex task) const;
  /// What %{task} is.
  std::uint64_t number_of(TaskIndex task) const;
  /// Enough to number these tasks, which are of one step.
  TaskNumbers numbers_covering(const RangeSet& tasks) const;
  /// Empty if the job has none.
  std::map<TaskIndex, Bytes> lines_of(const Records& records, const RangeSet& tasks) const;

  /// These three hold if they do for any step.
  bool writes_files() const;
  bool runs_in_place() const;
  bool stages_out() const;

 private:
  bool holds_for_any(bool (*holds)(const JobSpec&)) const;

  const JobSpec& job_;
  std::vector<Step> steps_;
};

}  // namespace souk
