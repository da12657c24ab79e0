// One central queue, in order of arrival (FCFS) or of deadline (EDF).
//
// A task takes the fastest free core. Failing that, if the policy pauses, it takes the core of the running
// task that is furthest behind it in that order.
#pragma once

#include <set>

#include "tools/sim/market/flow_grid.hpp"

namespace souk::sim {

class QueuePolicy final : public Policy {
 public:
  QueuePolicy(FlowGrid& grid, double Submission::*order, bool pauses);

  void on_arrival(FlowJob& job) override;
  void on_tasks_ended(FlowJob& job, std::size_t node) override;

 private:
  using Place = std::pair<double, std::size_t>;
  /// The cores of a node that are the first to be taken, and the place of the job that holds them.
  struct Margin {
    Place holder;
    double cores = 0;
  };

  Place place_of(const FlowJob& job) const { return {job.submission.*order_, job.index}; }
  void allot(std::size_t node);
  void start_queued();

  FlowGrid& grid_;
  double Submission::*order_;
  bool pauses_;
  std::set<Place> queue_;
  std::vector<Margin> margins_;
};

}  // namespace souk::sim
