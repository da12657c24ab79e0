// Gathers every node's price, state and arrivals for this node's topics. With no reader it costs nothing.
#pragma once

#include <map>
#include <set>

#include "agents/census/readership.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/container/agent.hpp"
#include "platform/container/container_protocol.hpp"

namespace souk {

class TickerAgent final : public Agent {
 public:
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  struct Condition {
    /// Nothing until the node has answered, or has been given up for lost.
    std::optional<NodeState> state;
    std::uint32_t cpus = 0;
    std::uint32_t gpus = 0;
    std::uint32_t busy_gpus = 0;
    std::string pause;
    /// Each word follows a space.
    std::string roles_of_agents;
    std::string roles_in_batch;

    Readership::Fields fields(const std::string& state_name) const;
    bool operator==(const Condition&) const = default;
  };
  struct Watched {
    Readership::Subject subject;
    bool is_pilot = false;
    Condition condition;
    Trade trade;
    Condition told_condition;
    std::optional<Trade> told_trade;
    int rounds_missed = 0;
  };

  static void on(Context& context, Watched& node, const Quote& quote);
  static void on(Context& context, Watched& node, const NodeReport& report);
  static void on(Context& context, Watched& node, const AgentList& list);
  void on(Context& context, Watched& node, const AgentMoves& report);
  void drop_the_removed(Context& context);
  void make_round(Context& context);
  void announce(Context& context, Watched& node);

  Readership readers_;
  std::map<NodeId, Watched> watched_;
  std::set<NodeId> to_announce_;
  Instant round_at_;
};

}  // namespace souk
