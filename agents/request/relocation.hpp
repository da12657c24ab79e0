// Picks the new home of a job whose node is draining: if it can, one that sees the job's directory.
#pragma once

#include <set>

#include "agents/protocol/job_protocol.hpp"
#include "agents/protocol/market_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Relocation {
 public:
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope, const JobSpec& spec, bool is_finished);
  void settle(Context& context, const JobSpec& spec);
  bool is_idle() const { return candidates_.empty(); }

 private:
  void ask_candidates(Context& context, const JobSpec& spec);
  void go(Context& context, NodeId node);

  std::vector<NodeId> candidates_;
  std::set<NodeId> unanswered_;
  Instant decide_at_;
};

}  // namespace souk
