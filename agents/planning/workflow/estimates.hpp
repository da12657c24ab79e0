// Run times and file sizes: as predicted, and corrected by the tasks of each step that have ended.
#pragma once

#include <span>
#include <vector>

#include "agents/planning/workflow/graph.hpp"

namespace souk::planning {

class Estimates {
 public:
  explicit Estimates(const Graph& graph) : graph_(&graph), steps_(graph.steps()), sizes_(graph.files(), -1) {}

  /// At speed 1.
  Seconds seconds(TaskIndex task) const {
    const DagTask& given = graph_->task(task);
    return given.cores == 0 ? 0 : steps_[given.step].time.applied_to(given.seconds);
  }
  /// In core-seconds at speed 1.
  double work(TaskIndex task) const { return seconds(task) * graph_->task(task).cores; }
  bool is_guess(TaskIndex task) const {
    return graph_->task(task).is_guess && !steps_[graph_->task(task).step].is_measured;
  }
  double bytes(FileIndex file) const {
    if (sizes_[file] >= 0) return sizes_[file];
    const DagFile& given = graph_->file(file);
    const auto bytes = static_cast<double>(given.bytes);
    return given.producer == none ? bytes : steps_[graph_->task(given.producer).step].size.applied_to(bytes);
  }

  /// Returns whether a plan that was made before is now in doubt.
  bool learn(TaskIndex task, Seconds at_speed_one, std::span<const FileSize> outputs);

 private:
  /// How real values compare with the predicted ones.
  struct Correction {
    /// Added to both, so that zero can be corrected and small errors are not taken for large ones.
    double floor = 0;
    double predicted = 0;
    double real = 0;
    double factor = 1;
    double factor_last_reported = 1;

    double applied_to(double value) const { return value * factor + floor * (factor > 1 ? factor - 1 : 0); }
    bool add(double predicted_value, double real_value);
  };
  struct Step {
    Correction time{.floor = 1e-4};
    Correction size{.floor = 1e4};
    bool is_measured = false;
  };

  const Graph* graph_;
  std::vector<Step> steps_;
  /// Negative until the file is made.
  std::vector<double> sizes_;
};

}  // namespace souk::planning
