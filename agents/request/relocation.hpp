// Picks the new home of a job whose node is draining.
//
// A job that still needs its directory moves only to a node that sees it: the home writes the output files,
// and vouches for the directory to other nodes.
#pragma once

#include <set>

#include "agents/protocol/job_protocol.hpp"
#include "agents/protocol/market_protocol.hpp"
#include "agents/request/job_files.hpp"

namespace souk {

class Relocation {
 public:
  Relocation(JobState& state, JobSpec& spec, const Steps& steps, const JobFiles& files)
      : state_(state), spec_(spec), steps_(steps), files_(files) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  bool is_idle() const { return !fallback_ && copies_awaited_ == 0; }

 private:
  void on(Context& context, const Address& from, const MoveHome& order);
  void on(Context& context, const Address& from, const Offer& offer);
  void go(Context& context, NodeId node, bool sees_directory);

  void send_files_ahead(Context& context, NodeId node);

  JobState& state_;
  JobSpec& spec_;
  const Steps& steps_;
  const JobFiles& files_;
  std::size_t copies_awaited_ = 0;
  /// The best candidate, while the candidates are being asked.
  std::optional<NodeId> fallback_;
  std::set<NodeId> unanswered_;
  Instant decide_at_;
};

}  // namespace souk
