// Turns a workflow into the graph that its conductor plans with.
#pragma once

#include "agents/job/stay.hpp"
#include "agents/planning/workflow/terms.hpp"
#include "agents/request/steps.hpp"

namespace souk {

/// The part of one task's outputs that some of its readers take. The conductor knows it as one file.
struct Bundle {
  TaskIndex producer = 0;

  std::vector<Bytes> patterns;

  Manifest within(const Manifest& outputs) const { return select_inputs(outputs, patterns); }
};

struct FlowGraph {
  /// The job's tasks come first, by their indices. Its home is node 0.
  planning::Dag dag;
  /// The needs of each kind of task.
  std::vector<Needs> kinds;
  /// By kind, that of its longest step.
  std::vector<Stay> stays;
  /// By file. The files beyond these are large inputs of the workflow.
  std::vector<Bundle> bundles;
  /// By task, for those that have any.
  std::map<TaskIndex, std::vector<planning::FileIndex>> made;
  std::map<TaskIndex, std::vector<planning::FileIndex>> read;

  /// By task, the large inputs of the workflow that it reads.
  std::map<TaskIndex, std::vector<planning::FileIndex>> loaded;

  /// By file, the content of those inputs.
  std::map<planning::FileIndex, std::vector<Blob>> large_inputs;

  /// Those of a task's outputs that any other task reads.
  Manifest read_part(TaskIndex task, const Manifest& outputs) const;
};

struct FlowDescription {
  const Steps& steps;
  const std::map<TaskIndex, RangeSet>& reads;
  const std::map<TaskIndex, Bytes>& lines;
  const Manifest& inputs;
  /// For the first steps.
  const std::vector<Prediction>& predictions;
};

FlowGraph make_flow_graph(const FlowDescription& flow);

}  // namespace souk
