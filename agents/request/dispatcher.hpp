// Tells the broker what a job needs, and grants or moves its tasks to the places that the broker finds.
#pragma once

#include "agents/request/leases.hpp"

namespace souk {

class Dispatcher {
 public:
  /// Gives the files that a task reads from other tasks.
  using Intermediates = std::function<TaskInputs(TaskIndex)>;

  Dispatcher(JobState& state, const Steps& steps, const JobFiles& files, TaskTable& table, Postings& postings,
             Leases& leases)
      : state_(state), steps_(steps), files_(files), table_(table), postings_(postings), leases_(leases) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  /// What the broker has not heard yet, if anything.
  std::optional<Demand> take_demand(bool may_grant);
  void tell_broker_everything();
  /// Sends off the first of these tasks, which are of one step, as far as one grant can hold them. Returns
  /// those.
  RangeSet grant(Context& context, const Place& place, RangeSet tasks,
                 const Intermediates& intermediates = {});

 private:
  void on(Context& context, const Address& from, const Place& place);
  void on(Context& context, const Address& from, const Rebalance& order);
  void add_inputs(Grant& grant, const Intermediates& intermediates) const;
  /// How many more tasks the job's limit lets run.
  std::optional<std::uint64_t> room() const;
  void move(Context& context, TrackedPosting& posting, const Place& place);

  JobState& state_;
  const Steps& steps_;
  const JobFiles& files_;
  TaskTable& table_;
  Postings& postings_;
  Leases& leases_;
  std::optional<std::uint64_t> told_queued_;
};

}  // namespace souk
