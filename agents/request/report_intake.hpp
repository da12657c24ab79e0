// Takes the reports of a job's task agents, and hands back the checkpoints that came in them.
#pragma once

#include "agents/request/leases.hpp"

namespace souk {

class ReportIntake {
 public:
  ReportIntake(JobState& state, TaskTable& table, Postings& postings, Leases& leases, Purse& purse)
      : state_(state), table_(table), postings_(postings), leases_(leases), purse_(purse) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);

 private:
  void on(Context& context, const Address& from, Report report);
  static void on(Context& context, const Address& from, const FetchCheckpoint& request);
  void accept(Context& context, TrackedPosting& posting, Outcome outcome);
  void take_holdings(Context& context, TrackedPosting& posting, Report& report);

  JobState& state_;
  TaskTable& table_;
  Postings& postings_;
  Leases& leases_;
  Purse& purse_;
};

}  // namespace souk
