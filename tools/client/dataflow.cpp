#include "tools/client/dataflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "agents/job/limits.hpp"
#include "platform/content/pattern.hpp"
#include "platform/content/scan.hpp"
#include "platform/core/error.hpp"
#include "tools/client/output_index.hpp"

namespace souk {
namespace {

/// Tasks that differ only in their numbers show a clash among the first few, if they have one.
constexpr std::uint64_t array_tasks_compared = 10'000;
constexpr std::size_t steps_named_in_cycle = 12;

bool has_placeholders(const std::vector<Bytes>& patterns) {
  return std::ranges::any_of(patterns, [](const Bytes& text) { return !placeholders_in(text).empty(); });
}

/// Refuses outputs that lead outside the directory, and files that two tasks write.
class OutputCheck {
 public:
  using Namer = std::function<std::string(TaskIndex)>;
  explicit OutputCheck(Namer name) : name_(std::move(name)) {}

  void add(const JobSpec& spec, const TaskValues& values, TaskIndex task) {
    for (const Bytes& output : spec.recipe.outputs) {
      const Bytes pattern = values.fill_in_pattern(output);
      if (leads_outside(pattern) || parts_of_path(pattern).empty()) {
        throw Error(Fault::input,
                    fmt::format("the output '{}' of {} is not inside the job's directory; give a "
                                "relative path without ..",
                                unescape_pattern(pattern), name_(task)));
      }
      if (const auto other = index_.add(pattern, task)) reject_clash(unescape_pattern(pattern), *other, task);
    }
    for (const std::string& log : {spec.output_paths.out, spec.output_paths.err}) {
      if (log.empty()) continue;
      const std::string path = std::filesystem::path(values.fill_in(log)).lexically_normal();
      if (const TaskIndex other = logs_.emplace(path, task).first->second; other != task)
        reject_clash(path, other, task);
    }
  }

  /// Call it once all have been added.
  void compare_logs_with_outputs() {
    for (const auto& [path, task] : logs_) {
      const RangeSet writers = index_.writers_of(escape_pattern(path)).exact;
      if (!writers.empty()) reject_clash(path, writers.lowest(), task);
    }
  }

  OutputIndex& index() { return index_; }

 private:
  [[noreturn]] void reject_clash(const std::string& path, TaskIndex first, TaskIndex second) const {
    if (first == second) {
      throw Error(Fault::input, fmt::format("{} is both an output of {} and its log; rename one of them",
                                            path, name_(first)));
    }
    throw Error(Fault::input,
                fmt::format("{} and {} both write {}; give each a name of its own, as with %{{task}}, or end "
                            "it with / if it is a directory that they share",
                            name_(first), name_(second), path));
  }

  Namer name_;
  OutputIndex index_;
  std::unordered_map<std::string, TaskIndex> logs_;
};

class InputList {
 public:
  explicit InputList(std::string directory) : directory_(std::move(directory)) {}

  /// False if nothing matches.
  bool require(const std::string& pattern) {
    if (seen_.contains(pattern)) return true;
    if (pattern.empty() || find_matches(directory_, pattern).empty()) return false;
    add(pattern);
    return true;
  }

  /// What earlier runs have left under the names that tasks will write is of no use.
  void add_unwritten(const std::string& pattern, OutputIndex& outputs) {
    for (const std::string& path : find_matches(directory_, pattern)) {
      std::error_code ignored;
      const bool is_directory = std::filesystem::is_directory(directory_ + '/' + path, ignored);
      const OutputIndex::Writers writers = outputs.writers_of(escape_pattern(path));
      if ((is_directory ? writers.exact : writers.all).empty()) add(escape_pattern(path));
    }
  }

  std::vector<std::string> patterns() && { return std::move(patterns_); }

 private:
  void add(const std::string& pattern) {
    if (seen_.insert(pattern).second) patterns_.push_back(pattern);
    if (patterns_.size() <= max_manifest_entries) return;
    throw Error(Fault::input, fmt::format("a job may stage in {} files; pack them into archives, or split it",
                                          max_manifest_entries));
  }

  std::string directory_;
  std::unordered_set<std::string> seen_;
  std::vector<std::string> patterns_;
};

/// Until `renumber`, tasks and steps are counted in the order of the file.
class Linker {
 public:
  Linker(const JobSpec& job, std::vector<StepDraft> drafts)
      : drafts_(std::move(drafts)),
        outputs_([this](TaskIndex task) { return describe_task(task); }),
        inputs_(job.directory.path) {
    for (StepDraft& draft : drafts_) {
      firsts_.push_back(draft.step.first = total_);
      total_ += draft.step.spec.numbers.size();
      if (total_ <= limits::tasks_in_workflow) continue;
      throw Error(Fault::input, fmt::format("{}: a workflow may have {} tasks; split it", draft.origin,
                                            limits::tasks_in_workflow));
    }
  }

  JobDraft link(JobSpec job) && {
    for_each_task(&StepDraft::outputs_origin, [&](Step& step, const TaskValues& values, TaskIndex task) {
      outputs_.add(step.spec, values, task);
    });
    outputs_.compare_logs_with_outputs();
    for_each_task(&StepDraft::inputs_origin, [&](Step& step, const TaskValues& values, TaskIndex task) {
      find_writers(step, values, task);
    });
    for (StepDraft& draft : drafts_) draft.step.sources = sources_of(draft.step);
    job.numbers = TaskNumbers::from_one_to(total_);
    job.has_lines =
        std::ranges::any_of(drafts_, [](const StepDraft& one) { return one.step.spec.has_lines; });
    return {renumber(std::move(job), dependencies_first()), std::move(inputs_).patterns()};
  }

 private:
  std::size_t position_of(TaskIndex task) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(firsts_, task) - firsts_.begin()) - 1;
  }

  std::string describe_task(TaskIndex task) const {
    const StepDraft& draft = drafts_[position_of(task)];
    const JobSpec no_job;
    const std::string name = label_of(no_job, std::span(&draft.step, 1), task, "").name();
    return &draft == current_ ? "task " + name : fmt::format("task {} ({})", name, draft.origin);
  }

  template <class Visitor>
  void for_each_task(std::string StepDraft::*origin, Visitor visit) {
    for (StepDraft& draft : drafts_) {
      current_ = &draft;
      Step& step = draft.step;
      std::string_view lines = draft.lines;
      try {
        for (TaskIndex task = step.first; task < step.tasks().end; ++task)
          visit(step, TaskValues(step.number_of(task), next_line(lines), step.spec.recipe.columns), task);
      } catch (const Error& error) {
        throw Error(error.fault(), fmt::format("{}: {}", draft.*origin, error.what()));
      }
    }
    current_ = nullptr;
  }

  void find_writers(const Step& step, const TaskValues& values, TaskIndex task) {
    std::vector<Range> all;
    for (const Bytes& input : step.spec.recipe.inputs) {
      const Bytes pattern = values.fill_in_pattern(input);
      const auto [entry, is_new] = writers_.try_emplace(pattern);
      if (is_new) entry->second = outputs_.index().writers_of(pattern);
      const RangeSet& exact = entry->second.exact;
      work_.spend(entry->second.all.ranges().size());
      // Within a step, only naming the very file makes one task wait for another.
      RangeSet writers = entry->second.all;
      writers.erase(step.tasks());
      if (exact.size() == 1 && exact.lowest() != task) {
        if (exact.lowest() > task && exact.lowest() < step.tasks().end) {
          throw Error(Fault::input, fmt::format("{} reads {}, which {} writes; put that one before it",
                                                describe_task(task), pattern, describe_task(exact.lowest())));
        }
        writers.insert(exact);
      }
      if (writers.empty() && !inputs_.require(pattern)) {
        throw Error(
            Fault::input,
            fmt::format("{} reads '{}', which is not in the current directory, and no other task writes "
                        "it; check the name, or submit from where it is",
                        describe_task(task), unescape_pattern(pattern)));
      }
      if (!writers.empty() && is_new) inputs_.add_unwritten(pattern, outputs_.index());
      all.insert(all.end(), writers.ranges().begin(), writers.ranges().end());
    }
    if (!all.empty()) reads_.emplace_hint(reads_.end(), task, union_of(std::move(all)));
  }

  RangeSet sources_of(const Step& step) const {
    std::vector<Range> steps;
    for (auto entry = reads_.lower_bound(step.first);
         entry != reads_.end() && entry->first < step.tasks().end; ++entry) {
      for (const Range& tasks : entry->second.ranges())
        steps.push_back({position_of(tasks.begin), position_of(tasks.end - 1) + 1});
    }
    RangeSet sources = union_of(std::move(steps));
    sources.erase(position_of(step.first));
    return sources;
  }

  struct Visit {
    std::size_t position;
    /// What it waits for and has not been looked at, last first.
    std::vector<Range> awaited;
  };

  Visit visit_of(std::size_t position) const {
    const Step& step = drafts_[position].step;
    Visit visit{position, step.needs.ranges()};
    visit.awaited.insert(visit.awaited.end(), step.sources.ranges().begin(), step.sources.ranges().end());
    std::ranges::sort(visit.awaited, std::greater(), &Range::begin);
    return visit;
  }

  [[noreturn]] void reject_cycle(std::span<const Visit> cycle) const {
    std::string text = drafts_[cycle.front().position].step.name;
    for (std::size_t index = 0; index < std::min(cycle.size(), steps_named_in_cycle); ++index) {
      const std::size_t next = cycle[(index + 1) % cycle.size()].position;
      const bool is_named = drafts_[cycle[index].position].step.needs.contains(next);
      text += fmt::format("{} {} {}", index == 0 ? "" : ", which", is_named ? "needs" : "reads from",
                          drafts_[next].step.name);
    }
    if (cycle.size() > steps_named_in_cycle)
      text += fmt::format(", and so on through {} tasks", cycle.size());
    throw Error(Fault::input, fmt::format("{}: there is a cycle: {}; remove one of these links",
                                          drafts_[cycle.front().position].origin, text));
  }

  /// Depth first, so that steps stay in the file's order where they can.
  std::vector<std::size_t> dependencies_first() const {
    std::set<std::size_t> unplaced;
    for (std::size_t position = 0; position < drafts_.size(); ++position)
      unplaced.insert(unplaced.end(), position);
    std::vector<bool> is_visited(drafts_.size());
    std::vector<std::size_t> order;
    for (std::vector<Visit> path; !unplaced.empty();) {
      if (path.empty()) path.push_back(visit_of(*unplaced.begin()));
      Visit& visit = path.back();
      is_visited[visit.position] = true;
      if (visit.awaited.empty()) {
        order.push_back(visit.position);
        unplaced.erase(visit.position);
        path.pop_back();
        continue;
      }
      const auto next = unplaced.lower_bound(visit.awaited.back().begin);
      if (next == unplaced.end() || *next >= visit.awaited.back().end) {
        visit.awaited.pop_back();
      } else if (is_visited[*next]) {
        reject_cycle({std::ranges::find(path, *next, &Visit::position), path.end()});
      } else {
        path.push_back(visit_of(*next));
      }
    }
    return order;
  }

  /// A run of numbers that stay together, by the old number of its first.
  struct Move {
    std::uint64_t end;
    std::uint64_t to;
  };
  using Moves = std::map<std::uint64_t, Move>;

  RangeSet moved(const RangeSet& numbers, const Moves& moves) {
    std::vector<Range> ranges;
    for (Range rest : numbers.ranges()) {
      for (auto move = std::prev(moves.upper_bound(rest.begin)); rest.begin < rest.end; ++move) {
        const std::uint64_t end = std::min(rest.end, move->second.end);
        ranges.push_back(
            {move->second.to + (rest.begin - move->first), move->second.to + (end - move->first)});
        rest.begin = end;
        work_.spend(1);
      }
    }
    return union_of(std::move(ranges));
  }

  Submit renumber(JobSpec job, const std::vector<std::size_t>& order) {
    Moves steps;
    Moves tasks;
    TaskIndex next = 0;
    for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
      for (end = begin + 1; end < order.size() && order[end] == order[end - 1] + 1;) ++end;
      const Range run{firsts_[order[begin]], drafts_[order[end - 1]].step.tasks().end};
      steps[order[begin]] = {order[end - 1] + 1, begin};
      tasks[run.begin] = {run.end, next};
      next += run.end - run.begin;
    }
    Submit submission{.spec = std::move(job), .workflow = Workflow{}};
    for (const auto& [task, writers] : reads_)
      submission.workflow->reads[moved(RangeSet({task, task + 1}), tasks).lowest()] = moved(writers, tasks);
    submission.workflow->steps.reserve(order.size());
    for (const std::size_t position : order) {
      Step& step = submission.workflow->steps.emplace_back(std::move(drafts_[position].step));
      step.first = moved(RangeSet(step.tasks()), tasks).lowest();
      step.needs = moved(step.needs, steps);
      step.sources = moved(step.sources, steps);
      if (!submission.spec.has_lines) continue;
      submission.lines +=
          step.spec.has_lines ? drafts_[position].lines : Bytes(step.spec.numbers.size(), '\n');
    }
    return submission;
  }

  std::vector<StepDraft> drafts_;
  const StepDraft* current_ = nullptr;
  std::vector<TaskIndex> firsts_;
  TaskIndex total_ = 0;
  OutputCheck outputs_;
  InputList inputs_;
  std::unordered_map<std::string, OutputIndex::Writers> writers_;
  std::map<TaskIndex, RangeSet> reads_;
  WorkLimit work_;
};

}  // namespace

JobDraft check_files(Submit job) {
  const JobSpec& spec = job.spec;
  const Recipe& recipe = spec.recipe;
  const auto name = [&](TaskIndex task) { return fmt::format("task {}", spec.numbers.number_of(task)); };
  const auto for_first = [&](std::uint64_t count, const auto& visit) {
    std::string_view lines = job.lines;
    for (TaskIndex task = 0; task < std::min(count, spec.numbers.size()); ++task)
      visit(TaskValues(spec.numbers.number_of(task), next_line(lines), recipe.columns), task);
  };
  OutputCheck outputs(name);
  if (!recipe.outputs.empty() || (spec.writes_files() && !recipe.columns.empty())) {
    for_first(spec.has_lines ? spec.numbers.size() : array_tasks_compared,
              [&](const TaskValues& values, TaskIndex task) { outputs.add(spec, values, task); });
    outputs.compare_logs_with_outputs();
  }
  InputList inputs(spec.directory.path);
  for_first(has_placeholders(recipe.inputs) ? spec.numbers.size() : 1,
            [&](const TaskValues& values, TaskIndex task) {
              for (const Bytes& input : recipe.inputs) {
                if (inputs.require(values.fill_in_pattern(input))) continue;
                throw Error(Fault::input, fmt::format("there is no '{}' to stage in{}; check the name",
                                                      values.fill_in(input),
                                                      has_placeholders({input}) ? " for " + name(task) : ""));
              }
            });
  return {std::move(job), std::move(inputs).patterns()};
}

JobDraft link_steps(JobSpec job, std::vector<StepDraft> steps) {
  Linker linker(job, std::move(steps));
  return std::move(linker).link(std::move(job));
}

}  // namespace souk
