#include "agents/resource/pricing.hpp"

#include "agents/bank/standings.hpp"

namespace souk {
namespace {

/// Agents answer each other's bids, so this is also the pace of a bidding war.
constexpr Duration rivalry_interval = 20ms;

bool differ_much(const Rivalry& left, const Rivalry& right) {
  return std::abs(left.rivals.rate - right.rivals.rate) > 0.02 * left.rivals.rate ||
         left.rivals.demand != right.rivals.demand || left.demand != right.demand ||
         left.floor != right.floor;
}

}  // namespace

bool Pricing::follow_roster(const Context& context) {
  const Roster& roster = context.roster();
  if (std::exchange(roster_seen_, roster.digest()) == roster.digest()) return false;
  std::map<std::string, Rate> bids;
  for (const auto& [name, person] : roster.people())
    bids[name] = default_bid_of(roster, name, profile_.capacity.cpus);
  enforcer_.set_default_bids(std::move(bids), context.now());
  if (profile_.floor_price) enforcer_.set_floor(*profile_.floor_price, true, context.now());
  return true;
}

bool Pricing::follow_demand(Context& context) {
  if (profile_.floor_price) return false;
  const bool has_changed = auto_floor_.observe(profile_.capacity.cpus, enforcer_.bids(), context.now());
  if (has_changed) enforcer_.set_floor(auto_floor_.floor(), false, context.now());
  context.wake_at(auto_floor_.review_at());
  return has_changed;
}

void Pricing::tell_agents(Context& context) {
  for (const auto& [agent, bill] : enforcer_.till().take_bills())
    context.notify({context.node(), agent}, bill);
  std::map<AgentId, Rivalry> present = enforcer_.rivalries();
  for (auto& [agent, rivalry] : present) {
    const auto old = told_.find(agent);
    if (old != told_.end() && !differ_much(old->second, rivalry)) rivalry = old->second;
  }
  if (present == told_) return;
  if (context.now() < quiet_until_) return context.wake_at(quiet_until_);
  quiet_until_ = context.now() + rivalry_interval;
  for (const auto& [agent, rivalry] : present) {
    const auto old = told_.find(agent);
    if (old == told_.end() || old->second != rivalry) context.notify({context.node(), agent}, rivalry);
  }
  told_ = std::move(present);
}

}  // namespace souk
