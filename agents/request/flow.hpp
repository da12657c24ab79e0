// Runs a workflow: it keeps the conductor told of offers, results and losses, and grants what that orders.
//
// It keeps nothing on disk. After a restart or a move it is made afresh from the job's results and postings.
#pragma once

#include <deque>

#include "agents/request/dispatcher.hpp"
#include "agents/request/intermediates.hpp"

namespace souk {

class Flow {
 public:
  struct Parts {
    JobState& state;
    const Steps& steps;
    JobFiles& files;
    TaskTable& table;
    Postings& postings;
    Leases& leases;
    Dispatcher& dispatcher;
    const Bidder& bidder;
  };

  /// The job's records must be on disk.
  Flow(Context& context, const Parts& parts, const std::vector<Prediction>& predictions);
  ~Flow() { job_.table.read_part = nullptr; }
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);

  void settle(Context& context, bool may_grant);
  /// The broker has dropped the job.
  void enlist_again() { lanes_.clear(); }

  /// By step, of the tasks that have succeeded since the flow was made.
  const std::map<std::size_t, RunTally>& run_times() const { return run_times_; }

 private:
  enum class Stage : std::uint8_t { unsent, out, done, failed };

  static FlowGraph describe(const Context& context, const Parts& parts,
                            const std::vector<Prediction>& predictions);
  void resume(Context& context);
  void take_result(Context& context, TaskIndex task, const ResultRecord& record);
  void fail_dependents(Context& context, TaskIndex failed);
  void fail_for(Context& context, TaskIndex task, TaskIndex cause);
  void reopen(Context& context, TaskIndex task);
  void hand_back(Context& context, TaskIndex task);
  void on(Context& context, const Rebalance& order);
  void absorb(Context& context);
  void shop(Context& context);
  void reclaim_the_lost(Context& context);
  void carry_out(Context& context, const planning::Orders& orders);
  void grant(Context& context, NodeId node, const RangeSet& tasks);

  Parts job_;
  FlowGraph graph_;
  std::vector<std::uint32_t> kind_of_step_;
  planning::Conductor conductor_;
  FlowNodes nodes_;
  Intermediates intermediates_;
  std::vector<Stage> stages_;
  /// Tasks whose outputs were on their way home when one that they depend on failed, and which that was.
  std::map<TaskIndex, TaskIndex> doomed_;
  std::map<std::size_t, RunTally> run_times_;
  /// Ordered, and held back by the job's limit on running tasks.
  std::deque<std::pair<NodeId, TaskIndex>> held_;
  /// The kinds that the broker shops for, and whether each has tasks ready.
  std::map<std::uint32_t, bool> lanes_;
  std::vector<std::uint32_t> stranded_kinds_;
  Instant survey_at_;

  Instant began_at_;
};

}  // namespace souk
