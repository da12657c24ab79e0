// A job's remaining work laid out over nodes, and how it would fare there with given bids.
#pragma once

#include <span>
#include <vector>

#include "market/strategy.hpp"

namespace souk {

inline double in_hours(Duration time) { return in_seconds(time) / 3600; }

/// The cores that a bid wins on a node, of `demand`.
double cores_won(double bid, double demand, const NodeView& node);

class Prospect {
 public:
  /// Which end of the prediction to go by.
  using Estimate = Duration Prediction::*;

  struct Outcome {
    /// Infinite if the job would not end.
    double hours = 0;
    double cost = 0;
  };

  Prospect(const JobView& job, std::span<const NodeView> nodes);

  bool is_guess() const { return is_guess_; }
  /// The cores that the job could use on a node, if its queued tasks went where they are likely to.
  double demand(std::size_t node) const { return demands_[node]; }
  double demand() const { return all_demand_; }

  /// In hours at speed 1: one queued task, and what is left of those started on a node.
  double task_work(Estimate estimate) const { return in_hours(queued_task_.*estimate); }
  double started_work(std::size_t node, Estimate estimate) const;
  double work(Estimate estimate) const;

  /// The hours of work that a node does in an hour with that many cores.
  double pace(std::size_t node, double cores) const {
    return nodes_[node].speed * cores / nodes_[node].task_cores;
  }
  /// If the job holds that many cores on each node.
  Outcome outcome(std::span<const double> cores, Estimate estimate) const;

 private:
  void place_queued();

  const JobView& job_;
  std::span<const NodeView> nodes_;
  Prediction queued_task_;
  bool is_guess_ = false;
  std::vector<double> demands_;
  double all_demand_ = 0;
};

}  // namespace souk
