#include "agents/request/flow_graph.hpp"

#include <set>
#include "platform/content/pattern.hpp"

namespace souk {
namespace {

using planning::FileIndex;

/// Smaller inputs cost less to send anywhere than to plan for.
constexpr std::uint64_t large_input = 1 << 20;
constexpr std::uint64_t guessed_output_size = 1 << 20;

std::uint32_t narrow(std::size_t index) { return static_cast<std::uint32_t>(index); }

FilledTask files_of(const FlowDescription& flow, TaskIndex task) {
  const auto line = flow.lines.find(task);
  return fill_task(flow.steps.spec_of(task).recipe, flow.steps.number_of(task),
                   line == flow.lines.end() ? "" : line->second);
}

std::uint32_t kind_of(FlowGraph& graph, std::map<Bytes, std::uint32_t>& known, const Step& step,
                      const JobSpec& job) {
  Needs needs = needs_of(step, job);
  const auto next = narrow(graph.kinds.size());
  // A node that is about to leave may last for one step and not for another.
  const Bytes key = pack(std::pair(needs, Stay::of(step.spec.recipe.limits, {})));
  // A step with a limit of its own shares it with no other.
  const std::uint32_t kind = step.spec.max_running ? next : known.try_emplace(key, next).first->second;
  if (kind != next) return kind;
  graph.kinds.push_back(std::move(needs));
  graph.stays.push_back(Stay::of(step.spec.recipe.limits, {}));
  graph.dag.limits.push_back(
      narrow(std::min<std::uint64_t>(step.spec.max_running.value_or(0), planning::none)));
  return kind;
}

/// The vertex that is done when all of the step's tasks are.
std::uint32_t end_of(FlowGraph& graph, std::map<TaskIndex, std::uint32_t>& barriers, const Step& step) {
  const Range tasks = step.tasks();
  if (tasks.end - tasks.begin == 1) return narrow(tasks.begin);
  const auto [barrier, is_new] = barriers.try_emplace(step.first, narrow(graph.dag.tasks.size()));
  if (is_new) {
    planning::DagTask& vertex = graph.dag.tasks.emplace_back(planning::DagTask{.seconds = 0, .cores = 0});
    for (TaskIndex task = tasks.begin; task < tasks.end; ++task) vertex.needs.push_back(narrow(task));
  }
  return barrier->second;
}

void add_tasks(FlowGraph& graph, const FlowDescription& flow) {
  const std::vector<Step>& steps = flow.steps.all();
  graph.dag.tasks.resize(steps.back().tasks().end);
  std::map<Bytes, std::uint32_t> kinds;
  std::map<TaskIndex, std::uint32_t> barriers;
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Step& step = steps[position];
    const Prediction prediction =
        position < flow.predictions.size() ? flow.predictions[position] : Prediction{};
    planning::DagTask vertex{in_seconds(prediction.best), step.spec.recipe.needs.requirements.cpus,
                             kind_of(graph, kinds, step, flow.steps.job()), narrow(position),
                             prediction.basis != Basis::history};
    Duration& stay = graph.stays[vertex.kind].time;
    stay = std::max(stay, Stay::of(step.spec.recipe.limits, prediction).time);
    step.needs.for_each(
        [&](std::uint64_t needed) { vertex.needs.push_back(end_of(graph, barriers, steps[needed])); });
    for (TaskIndex task = step.first; task < step.tasks().end; ++task) graph.dag.tasks[task] = vertex;
  }
}

/// Each pattern under the text that all its matches start with.
using Patterns = std::multimap<std::string, Bytes>;

Patterns by_prefix(const std::vector<Bytes>& patterns) {
  Patterns sorted;
  for (const Bytes& pattern : patterns) sorted.emplace(Pattern(workspace_name(pattern)).prefix(), pattern);
  return sorted;
}

/// Two patterns can match one path only if the prefix of one starts with that of the other.
std::vector<Bytes> inputs_that_may_match(const Patterns& inputs, const Patterns& outputs) {
  std::set<Bytes> found;
  for (const auto& [output, pattern] : outputs) {
    auto input = inputs.lower_bound(output);
    for (auto longer = input; longer != inputs.end() && longer->first.starts_with(output); ++longer)
      found.insert(longer->second);
    while (input != inputs.begin()) {
      const std::string& shorter = (--input)->first;
      const auto shared = std::ranges::mismatch(shorter, output).in1;
      if (shared == shorter.end()) {
        found.insert(input->second);
      } else {
        input = inputs.upper_bound(std::string(shorter.begin(), shared));
      }
    }
  }
  return {found.begin(), found.end()};
}

void add_bundles(FlowGraph& graph, const FlowDescription& flow) {
  std::map<TaskIndex, Patterns> outputs;
  std::map<std::pair<TaskIndex, std::vector<Bytes>>, FileIndex> known;
  for (const auto& entry : flow.reads) {
    const TaskIndex reader = entry.first;
    const Patterns inputs = by_prefix(files_of(flow, reader).inputs);
    entry.second.for_each([&](TaskIndex producer) {
      const auto [made, is_unseen] = outputs.try_emplace(producer);
      if (is_unseen) made->second = by_prefix(files_of(flow, producer).outputs);
      std::vector<Bytes> patterns = inputs_that_may_match(inputs, made->second);
      const auto [file, is_new] = known.try_emplace({producer, patterns}, narrow(graph.bundles.size()));
      if (is_new) {
        graph.bundles.push_back({producer, std::move(patterns)});
        graph.dag.files.push_back({.producer = narrow(producer), .bytes = guessed_output_size});
        graph.made[producer].push_back(file->second);
      }
      graph.dag.files[file->second].consumers.push_back(narrow(reader));
      graph.read[reader].push_back(file->second);
    });
  }
}

void add_large_inputs(FlowGraph& graph, const FlowDescription& flow) {
  if (size_of(flow.inputs) < large_input) return;
  std::map<Bytes, FileIndex> known;
  for (TaskIndex task = 0; task < flow.steps.all().back().tasks().end; ++task) {
    if (flow.steps.spec_of(task).recipe.inputs.empty()) continue;
    for (const Bytes& pattern : files_of(flow, task).inputs) {
      const auto [file, is_new] = known.try_emplace(pattern, planning::none);
      const Manifest matches = is_new ? select_inputs(flow.inputs, {pattern}) : Manifest();
      if (const std::uint64_t bytes = size_of(matches); bytes >= large_input) {
        file->second = narrow(graph.dag.files.size());
        graph.large_inputs[file->second] = blobs_of(matches);
        graph.dag.files.push_back({.holder = 0, .bytes = bytes});
      }
      if (file->second == planning::none) continue;
      std::vector<planning::TaskIndex>& consumers = graph.dag.files[file->second].consumers;
      if (!consumers.empty() && consumers.back() == task) continue;
      consumers.push_back(narrow(task));
      graph.loaded[task].push_back(file->second);
    }
  }
}

}  // namespace

Manifest FlowGraph::read_part(TaskIndex task, const Manifest& outputs) const {
  const auto files = made.find(task);
  if (files == made.end()) return {};
  std::vector<Bytes> patterns;
  for (const FileIndex file : files->second)
    patterns.insert(patterns.end(), bundles[file].patterns.begin(), bundles[file].patterns.end());
  return select_inputs(outputs, patterns);
}

FlowGraph make_flow_graph(const FlowDescription& flow) {
  FlowGraph graph;
  add_tasks(graph, flow);
  add_bundles(graph, flow);
  add_large_inputs(graph, flow);
  return graph;
}

}  // namespace souk
