// Every node's way into the routing hierarchy, and the router of the measured clusters that it leads.
//
// Whichever node is at the top of a measured hierarchy registers it with the routers of its named cluster.
// So a node that has no parent, for whatever reason, can still be found.
#pragma once

#include "agents/router/registrar.hpp"
#include "agents/router/scouting.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class ClusterAgent final : public Agent {
 public:
  explicit ClusterAgent(std::uint32_t fan_out) : fan_out_(fan_out), hierarchy_(fan_out) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  /// Empty unless it routes for other nodes.
  std::string remark() const override;

 private:
  void on(Context& context, const Address& from, Register registration);
  void on(Context& context, const Address& from, const Registered& answer);
  void on(Context& context, const Address& from, Seek seek);
  void on(Context& context, const Address& from, Scout scout);
  void on(Context& context, const Address& from, const AskRoutingTable& question) const;
  void climb(Context& context, std::uint32_t from_level, Seek seek);

  std::uint32_t fan_out_;
  Hierarchy hierarchy_;
  Scouting scouting_{hierarchy_};
  /// Set while this node is at the top.
  std::optional<Registrar> registrar_;
  Instant attached_at_;
};

}  // namespace souk
