// Tells the broker what a job needs, and grants or moves its tasks to the places that the broker finds.
#pragma once

#include "agents/request/leases.hpp"

namespace souk {

class Dispatcher {
 public:
  Dispatcher(JobState& state, const JobSpec& spec, TaskTable& table, Postings& postings, Leases& leases)
      : state_(state), spec_(spec), table_(table), postings_(postings), leases_(leases) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  /// What the broker has not heard yet, if anything.
  std::optional<Demand> take_demand(bool may_grant);
  void tell_broker_everything();

 private:
  void on(Context& context, const Address& from, const Place& place);
  void on(Context& context, const Address& from, const Rebalance& order);
  void grant(Context& context, const Place& place);
  void move(Context& context, TrackedPosting& posting, const Place& place);

  JobState& state_;
  const JobSpec& spec_;
  TaskTable& table_;
  Postings& postings_;
  Leases& leases_;
  std::optional<std::uint64_t> told_queued_;
};

}  // namespace souk
