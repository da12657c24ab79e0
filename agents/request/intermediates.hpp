// The files that a workflow's tasks hand to each other: what they are, who has them, and when one is lost.
#pragma once

#include "agents/request/flow_graph.hpp"
#include "agents/request/flow_nodes.hpp"
#include "agents/request/job_files.hpp"

namespace souk {

class Intermediates {
 public:
  Intermediates(const FlowGraph& graph, planning::Conductor& conductor, FlowNodes& nodes,
                const std::string& account)
      : graph_(graph), conductor_(conductor), nodes_(nodes), account_(account) {}

  /// Returns the sizes of the bundles that it has made.
  std::vector<planning::FileSize> add(TaskIndex producer, const ResultRecord& record);
  /// Those that the task reads, for a grant to that node.
  TaskInputs inputs_of(TaskIndex task, NodeId node);

  /// Others in its cluster may be waiting to take them from there.
  void on_supplied(TaskIndex task, NodeId node);
  /// A worker could not get these. Home tries for itself, and so can pass on what the worker cannot reach.
  void on_shortfall(Context& context, TaskIndex task, const std::vector<Shortfall>& missing, Duration lease);
  /// For the files of a task whose node will not stay.
  void bring_home(Context& context, TaskIndex producer);
  /// Returns true if it answers one of this class's questions.
  bool on(Context& context, const Obtained& answer);

 private:
  struct Product {
    Manifest files;
    NodeId maker{};
  };
  struct Rescue {
    std::vector<NodeId> holders;
    Duration lease{};
  };

  void rescue(Context& context, planning::FileIndex file, Sourced wanted, Duration lease);
  std::vector<NodeId> holders_of(planning::FileIndex file, NodeId nearest_to);

  const FlowGraph& graph_;
  planning::Conductor& conductor_;
  FlowNodes& nodes_;
  const std::string& account_;
  std::map<TaskIndex, Product> products_;
  std::map<planning::FileIndex, Rescue> rescues_;
  /// By file, since when some holder has not answered.
  std::map<planning::FileIndex, Instant> silent_since_;
};

}  // namespace souk
