// Tells the gateways that offer to run one kind of task how much of it waits.
#pragma once

#include "agents/planning/pool.hpp"
#include "agents/protocol/gateway_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class PilotCalls {
 public:
  void take_offer(NodeId node, const Offer& offer, Instant now);
  void settle(Context& context, std::uint64_t token, const Pool& pool);

 private:
  struct Seller {
    BatchState terms;
    Instant heard_at;
    /// At the last beat.
    double cores_lacking = 0;
  };

  std::map<NodeId, Seller> gateways_;
  Instant call_at_;
};

}  // namespace souk
