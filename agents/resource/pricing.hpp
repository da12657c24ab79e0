// Keeps a node's auction told of its floor and of each account's default bid, and task agents of their
// rivals.
#pragma once

#include "agents/resource/enforcer.hpp"
#include "market/floor.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Pricing {
 public:
  Pricing(const NodeProfile& profile, Enforcer& enforcer) : profile_(profile), enforcer_(enforcer) {}

  /// These two return true if the price may have changed.
  bool follow_roster(const Context& context);
  bool follow_demand(Context& context);
  /// After the auction has cleared.
  void tell_agents(Context& context);

 private:
  const NodeProfile& profile_;
  Enforcer& enforcer_;
  AutoFloor auto_floor_;
  std::optional<std::uint64_t> roster_seen_;
  std::map<AgentId, Rivalry> told_;
  Instant quiet_until_;
};

}  // namespace souk
