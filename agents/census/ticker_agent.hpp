// Publishes every node's price on this node's dashboard topic. With no subscriber it costs nothing.
#pragma once

#include <map>

#include "agents/protocol/node_protocol.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class TickerAgent final : public Agent {
 public:
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  void publish(Context& context, NodeId node, const Quote& quote);

  bool has_subscribers_ = false;
  /// The nodes that have quoted since the latest subscriber came.
  std::map<NodeId, bool> is_current_;
  std::map<NodeId, std::uint64_t> sequences_;
  Instant watch_at_;
};

}  // namespace souk
