#include "agents/census/ticker_agent.hpp"

#include <fmt/format.h>

#include "agents/protocol/kinds.hpp"
#include "platform/net/topic_protocol.hpp"

namespace souk {

void TickerAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<SubscriptionsChanged>(envelope, [&](const SubscriptionsChanged& change) {
    has_subscribers_ = change.subscriptions > 0;
    if (!change.joined) return;
    is_current_.clear();
    watch_at_ = context.now();
  });
  dispatch<Quote>(envelope, [&](const Quote& quote) { publish(context, envelope.from.node, quote); });
}

void TickerAgent::publish(Context& context, NodeId node, const Quote& quote) {
  const Member* member = context.roster().find(node);
  if (member == nullptr) return;
  is_current_[node] = true;
  const Bytes payload = pack_plain_map({{"node", member->name},
                                        {"cluster", member->group},
                                        {"price", quote.trade.price},
                                        {"cpus", std::uint64_t{quote.cpus}},
                                        {"busy", quote.trade.busy},
                                        {"bidders", std::uint64_t{quote.trade.bidders}},
                                        {"seq", ++sequences_[node]},
                                        {"time", in_seconds(context.wall().time_since_epoch())}});
  context.notify(context.local(kinds::topic),
                 Publish{fmt::format("price/{}/{}", member->group, member->name), payload});
}

void TickerAgent::settle(Context& context) {
  if (!has_subscribers_ || !context.every(price_watch_interval, watch_at_)) return;
  for (const NodeId node : context.roster().current()) {
    context.notify(address_at(node, kinds::resource), WatchPrice{!is_current_[node]});
  }
}

}  // namespace souk
