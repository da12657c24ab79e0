#include "agents/planning/pilot_calls.hpp"

namespace souk {

void PilotCalls::take_offer(NodeId node, const Offer& offer, Instant now) {
  if (!offer.batch) {
    gateways_.erase(node);
    return;
  }
  Seller& gateway = gateways_[node];
  gateway.terms = *offer.batch;
  gateway.heard_at = now;
}

void PilotCalls::settle(Context& context, std::uint64_t token, const Pool& pool) {
  if (gateways_.empty()) return;
  if (context.now() < call_at_) return context.wake_at(call_at_);
  call_at_ = context.now() + pilot_call_interval;
  context.wake_at(call_at_);
  std::erase_if(gateways_,
                [&](const auto& entry) { return entry.second.heard_at + query_lifetime < context.now(); });
  for (auto& [node, gateway] : gateways_) {
    const Shortage shortage = pool.shortage(gateway.terms);
    // Only what has waited for a whole interval counts, so that free nodes come first.
    const double before = std::exchange(gateway.cores_lacking, shortage.cores);
    if (before > 0) {
      context.notify(address_at(node, kinds::resource),
                     WantPilots{token, std::min(before, shortage.cores), shortage.work});
    }
  }
}

}  // namespace souk
