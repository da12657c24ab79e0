// Holds a job back until the jobs that its --after names have succeeded.
#pragma once

#include "agents/protocol/job_protocol.hpp"
#include "agents/request/job_records.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Predecessors {
 public:
  Predecessors(JobState& state, const JobSpec& spec) : state_(state), spec_(spec) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);

  bool are_done() const { return state_.predecessors_done >= spec_.after.size(); }
  /// Why the job can never start, once; empty otherwise.
  std::string take_verdict() { return std::exchange(verdict_, {}); }

 private:
  void on(Context& context, const Address& from, const JobStatus& status);
  void give_up(const Context& context, std::string_view why);
  const JobId& awaited() const { return spec_.after.at(state_.predecessors_done); }

  JobState& state_;
  const JobSpec& spec_;
  /// Where the one that it waits for last answered from.
  std::optional<NodeId> home_;
  Instant asked_at_;
  Instant ask_at_;
  bool was_answered_ = true;
  std::string verdict_;
};

}  // namespace souk
