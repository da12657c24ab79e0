// One round of asking nodes for their offers.
#pragma once

#include <set>

#include "agents/protocol/booking_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Canvass {
 public:
  /// `silent` holds the nodes that have failed to answer before, which are hardly waited for.
  Canvass(Context& context, RequestCores request, std::set<NodeId>& silent, Duration patience);

  void on(const Context& context, NodeId node, const OfferCores& offer);
  /// Repeats the request, and returns true once there is nothing more to wait for.
  bool settle(Context& context);

  reservation::Pools pools() const { return {offers_, {}}; }
  CounterOffers counter_offers(const Roster& roster) const;

 private:
  RequestCores request_;
  std::set<NodeId>& silent_;
  Duration patience_;
  Instant began_;
  Instant repeat_at_;
  std::set<NodeId> awaited_;
  std::vector<reservation::NodeOffer> offers_;
  std::vector<std::string> obstacles_;
};

}  // namespace souk
