// Renews the leases of a job's task agents, calls the roll of the silent, and takes back the tasks of the
// lost.
//
// A lapse changes nothing by itself. Tasks are taken from a silent agent only when there is somewhere else to
// run them, so an agent that comes back before then goes on where it paused.
#pragma once

#include "agents/request/bidder.hpp"
#include "agents/request/task_table.hpp"

namespace souk {

class Leases {
 public:
  Leases(JobState& state, const Steps& steps, TaskTable& table, Postings& postings, Bidder& bidder)
      : state_(state), steps_(steps), table_(table), postings_(postings), bidder_(bidder) {}

  /// Reads the postings, and gives each a whole lease afresh: one may have been renewed just before.
  void load(Context& context);
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void on_departed(Context& context, Epoch epoch);
  void on_parked(const Context& context, TrackedPosting& posting);
  void on_restart_of(Context& context, NodeId node);
  /// Looks for lapses when it is time to.
  void inspect(Context& context);
  void call_roll(Context& context);
  void reclaim(Context& context, TrackedPosting& posting, bool is_gone);

 private:
  void on(Context& context, const Address& from, const Renew& renewal);
  void on(Context& context, const Address& from, const Undeliverable& bounce);
  void inspect(Context& context, TrackedPosting& posting);
  static void roll_call(Context& context, TrackedPosting& posting, bool wants_reports);

  JobState& state_;
  const Steps& steps_;
  TaskTable& table_;
  Postings& postings_;
  Bidder& bidder_;
  Instant inspect_at_ = never;
};

}  // namespace souk
