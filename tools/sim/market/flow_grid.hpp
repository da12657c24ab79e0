// A grid in which tasks advance smoothly with the cores that they hold, so that only changes cost time.
//
// It alone knows the true run times. Times are in seconds. A started task stays on its node.
#pragma once

#include <limits>
#include <vector>

#include "tools/sim/market/scenario.hpp"

namespace souk::sim {

inline constexpr double no_time = std::numeric_limits<double>::infinity();

struct FlowJob;

/// A job's started tasks on one node. They share its cores equally.
struct Seat {
  FlowJob* job = nullptr;
  std::uint32_t tasks = 0;
  double cores = 0;
  /// The work that a task would have done that had been here all along.
  double clock = 0;
  /// The clock at which tasks started, oldest first, and how many did.
  std::vector<std::pair<double, std::uint32_t>> starts;

  double least_progress() const { return tasks > 0 ? clock - starts.back().first : 0; }
};

struct FlowJob {
  std::size_t index = 0;
  Submission submission;
  std::uint32_t queued = 0;
  std::uint32_t unfinished = 0;
  Prediction predicted;
  RunTally tally;
  /// By node, while the job lasts.
  std::vector<Seat> seats;
  /// Whether its queued tasks wait for cores that they could not have at once.
  bool is_in_line = false;
};

struct FlowNode {
  double speed = 1;
  /// Those with tasks, oldest first.
  std::vector<Seat*> seats;
  double advanced_to = 0;
  double next_end = no_time;
};

class FlowGrid {
 public:
  explicit FlowGrid(const Scenario& scenario);

  double now() const { return now_; }
  double node_cores() const { return scenario_.node_cores; }
  const std::vector<FlowNode>& nodes() const { return nodes_; }
  FlowJob& job(std::size_t index) { return jobs_[index]; }

  // For policies.
  /// Brings the progress of a node's tasks up to now.
  void advance(std::size_t node);
  void start(FlowJob& job, std::size_t node, std::uint32_t tasks);
  /// After any change to a node: sets the cores of its seats, in their order.
  void allot(std::size_t node, const std::vector<double>& cores);

  // For the experiment.
  void set_time(double now) { now_ = now; }
  FlowJob& admit(std::size_t index);
  /// Ends the tasks that are due first on a node, and returns their job.
  FlowJob& end_tasks(std::size_t node);

 private:
  double end_of(const Seat& seat, const FlowNode& node) const;

  const Scenario& scenario_;
  std::vector<FlowNode> nodes_;
  std::vector<FlowJob> jobs_;
  std::vector<RunHistory> histories_;
  double now_ = 0;
};

/// Decides where tasks start and which cores they hold.
class Policy {
 public:
  virtual ~Policy() = default;
  virtual void on_arrival(FlowJob& job) = 0;
  virtual void on_tasks_ended(FlowJob& job, std::size_t node) = 0;
  virtual double next_review() const { return no_time; }
  virtual void on_review() {}
};

}  // namespace souk::sim
