// Holds a job back until the jobs that its --after names have succeeded.
#pragma once

#include <set>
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

  bool are_done() const { return state_.predecessors_done.size() >= spec_.after.size(); }
  /// Why the job can never start, once; empty otherwise.
  std::string take_verdict() { return std::exchange(verdict_, {}); }

 private:
  struct Search {
    NodeId home{};
    bool was_answered = true;
    /// While its home is one that has been removed: the nodes that do not have it either.
    std::set<NodeId> denials;
  };

  void on(Context& context, const Address& from, const JobStatus& status);
  void on_denial(const Context& context, const Address& from, bool was_guess);
  void ask(Context& context, const JobId& job);
  void give_up(const Context& context, const JobId& job, std::string_view why);

  JobState& state_;
  const JobSpec& spec_;
  /// For each that has not been seen to succeed.
  std::map<JobId, Search> searches_;
  Instant ask_at_;
  std::string verdict_;
};

}  // namespace souk
