// Small random changes to a plan, mostly to the tasks that held up its end.
#pragma once

#include <random>
#include <vector>

#include "agents/planning/workflow/testbed.hpp"

namespace souk::planning {

class Variation {
 public:
  explicit Variation(const Scene& scene) : scene_(scene) {}

  /// Takes the outcome of the plan that is to be varied from now on.
  void study(Outcome outcome);
  Plan vary(Plan plan);

 private:
  void move_with_neighbours(Plan& plan, TaskIndex task, NodeIndex node);
  void exchange_nodes(Plan& plan, NodeIndex one, NodeIndex other) const;
  TaskIndex contemporary(TaskIndex task);
  NodeIndex node_near(TaskIndex task);
  std::uint32_t pick(const std::vector<std::uint32_t>& choices) {
    return choices[random_() % choices.size()];
  }
  NodeIndex node_of(TaskIndex task) const { return outcome_.runs[task].node; }

  const Scene& scene_;
  Outcome outcome_;
  /// The tasks that ran, in the order of their starts.
  std::vector<TaskIndex> tasks_;
  /// By task, the one before it on its node.
  std::vector<TaskIndex> previous_;
  std::vector<TaskIndex> critical_;
  std::minstd_rand random_;
};

}  // namespace souk::planning
