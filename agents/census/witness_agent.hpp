// Tells the tickers that watch this node which agents arrive here. While none does, it looks at nothing.
#pragma once

#include <map>
#include <vector>

#include "agents/protocol/event_protocol.hpp"
#include "platform/container/agent.hpp"
#include "platform/migration/handoff_protocol.hpp"

namespace souk {

class WitnessAgent final : public Agent {
 public:
  /// In one report. Further moves are only counted, by kind.
  static constexpr std::size_t max_told_apart = 16;

  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  /// To be shown all that comes from other nodes.
  void observe(const Envelope& envelope);

 private:
  /// Returns the entry if it is new and of a job, for its account to be filled in.
  AgentMove* count(const AgentId& agent, NodeId from);
  void observe_handoff(const Envelope& envelope);

  /// With when each watch ends.
  std::map<Address, Instant> watchers_;
  std::vector<AgentMove> moves_;
  /// The durable agents that are stored here but have yet to start, and their accounts.
  std::map<AgentId, std::string> expected_;
  Instant report_at_;
};

}  // namespace souk
