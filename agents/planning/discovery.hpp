// Finds the nodes that would take one kind of task, through the routers, and keeps their offers coming.
#pragma once

#include "agents/planning/pilot_calls.hpp"
#include "agents/protocol/routing_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

/// Asks this node itself, and others through the routers.
void send_out(Context& context, const Seek& seek);

class Discovery {
 public:
  explicit Discovery(Query query) : query_(std::move(query)) {}

  /// Looks ever further, and ever less often, for as long as the pool wants more offers.
  void settle(Context& context, Pool& pool);
  void take_offer(NodeId node, const Offer& offer, Instant now) { pilot_calls_.take_offer(node, offer, now); }
  void ask(Context& context, NodeId node) const;
  /// The booking that the tasks name is over, so they are placed as any others.
  void drop_reservation();

 private:
  static constexpr Duration first_gap = 20ms;
  static constexpr std::uint32_t first_reach = 16;

  void seek(Context& context);

  Query query_;
  PilotCalls pilot_calls_;
  std::uint32_t reach_ = first_reach;
  std::uint64_t attempt_ = 0;
  Duration gap_ = first_gap;
  Instant seek_at_;
  Instant renew_at_;
};

}  // namespace souk
