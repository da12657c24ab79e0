#include "agents/router/hierarchy.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"

namespace souk {
namespace {

constexpr Duration search_time = 250ms;
/// Time for a standby's rise, or a higher router's beacon, to be heard of.
constexpr Duration wait_for_higher_router = 1500ms;
constexpr Duration shunning_time = 8s;
/// A new cluster gets this long to gather members before it can be found too small.
constexpr Duration infancy = 6s;
constexpr std::size_t first_pings = 4;
constexpr std::size_t max_leads = 48;
constexpr std::uint32_t max_level = 12;

}  // namespace

bool Hierarchy::receive(Context& context, const Envelope& envelope) {
  return dispatch<Enrol, Enrolled, Gossip, Ping, Pong, Split>(envelope, [&](auto message) {
    // A node may have come back under another name of cluster, to old neighbours that have not heard yet.
    if (is_in_own_cluster(context, envelope.from.node)) on(context, envelope.from.node, std::move(message));
  });
}

Locator Hierarchy::locator(const Context& context) const {
  return uplink_ && !uplink_->locator().empty() ? uplink_->locator() : Locator{{context.node()}};
}

void Hierarchy::on(Context& context, NodeId from, const Ping& question) const {
  Pong pong{question, levels_.top()};
  if (mesh_) {
    pong.place = mesh_->place();
    pong.hints = mesh_->neighbours();
  } else if (uplink_) {
    pong.hints = {uplink_->parent()};
  }
  context.relay({}, address_at(from, kinds::cluster), pong);
}

void Hierarchy::on(Context& context, NodeId from, const Pong& pong) {
  if (pong.level == 0 && mesh_) return mesh_->meet_member(context, pong);
  if (pong.level == 0) {
    if (uplink_) return;
    // Of several that search side by side, the best ranked gets a head start, so that only one rises.
    if (pong.hints.empty() && outranks(context.roster(), from, context.node()) && !suggested_) {
      suggested_ = from;
      rise_at_ += search_time;
    }
    for (const NodeId router : pong.hints) ping(context, router);
    return;
  }
  const Duration delay =
      std::clamp((context.now() - pong.ping.sent) / 2, Duration(1), pong.ping.earlier.value_or(1h));
  if (delay > near_delay && !pong.ping.earlier)
    return context.relay({}, address_at(from, kinds::cluster), Ping{context.now(), delay});
  if (mesh_) return mesh_->meet(context, from, delay, pong);
  consider_router(context, from, delay, pong);
}

void Hierarchy::consider_router(Context& context, NodeId router, Duration delay, const Pong& pong) {
  // The merge was decided on a link's best time ever, which one ping may not match.
  const Duration near_enough = router == successor_ ? 2 * near_delay : near_delay;
  if (delay <= near_enough && (!uplink_ || suggested_ == router)) return set_parent(context, router, delay);
  if (uplink_ || leads_.size() >= max_leads) return;
  leads_.push_back(router);
  if (nearest_lead_ && delay >= *nearest_lead_) return;
  // Each nearer router is asked for its neighbours, which walks towards this node's own place.
  nearest_lead_ = delay;
  rise_at_ = std::max(rise_at_, context.now() + std::min<Duration>(4 * delay, search_time));
  for (const NodeId hint : pong.hints) ping(context, hint);
}

void Hierarchy::on(Context& context, NodeId from, const Gossip& gossip) {
  if (mesh_) return mesh_->on(context, from, gossip);
  if (!gossip.parting) context.relay({}, address_at(from, kinds::cluster), Gossip{.parting = true});
}

void Hierarchy::on(Context& context, NodeId /*from*/, Enrol enrolment) {
  if (enrolment.parent == context.node())
    return levels_.on(context, std::move(enrolment), locator(context), mesh());
  if (mesh_) forward(context, *mesh_, std::move(enrolment));
}

void Hierarchy::on(Context& context, NodeId from, Enrolled answer) {
  if (!uplink_ || from != uplink_->parent() || answer.level != levels_.top()) return;
  if (answer.accepted) return uplink_->on(std::move(answer));
  uplink_.reset();
  shunned_ = from;
  shunned_until_ = context.now() + Atlas::lifetime;
  if (!answer.hints.empty()) successor_ = answer.hints.front();
  answer.hints.push_back(from);
  search(context, answer.hints);
}

void Hierarchy::on(Context& context, NodeId from, const Split& order) {
  if (!uplink_ || from != uplink_->parent() || order.level != levels_.top()) return;
  if (order.router == context.node()) {
    leads_ = {from};
    return rise(context);
  }
  suggested_ = order.router;
  must_follow_ = order.insists;
  if (!mesh_) ping(context, order.router);
}

void Hierarchy::search(Context& context, const std::vector<NodeId>& hints) {
  suggested_.reset();
  rise_at_ = context.now() + (mesh_ ? wait_for_higher_router : search_time);
  if (mesh_) return;
  leads_ = hints;
  nearest_lead_.reset();
  for (const NodeId node : hints) ping(context, node);
  ping(context, context.roster().own().gateway);
  sampler_.ping_some(context, first_pings);
}

void Hierarchy::set_parent(Context& context, std::optional<NodeId> parent, Duration delay) {
  if (uplink_ && parent != uplink_->parent()) uplink_->renew(context, mesh(), std::nullopt);
  suggested_.reset();
  uplink_.reset();
  if (parent) uplink_.emplace(*parent, levels_.top(), delay, context.now());
}

void Hierarchy::rise(Context& context) {
  if (levels_.top() >= max_level) return;
  set_parent(context, std::nullopt);
  levels_.add(context);
  risen_at_ = context.now();
  if (!mesh_) mesh_.emplace(context, std::exchange(leads_, {}));
  search(context, {});
}

void Hierarchy::step_down(Context& context, std::optional<NodeId> successor) {
  context.tally("cluster merged");
  set_parent(context, std::nullopt);
  levels_.dissolve_top(context, successor);
  successor_ = successor;
  if (levels_.top() == 0 && mesh_) {
    mesh_->leave(context);
    mesh_.reset();
  }
  search(context, successor ? std::vector{*successor} : std::vector<NodeId>());
}

void Hierarchy::replace_parent(Context& context) {
  const std::optional<Uplink> lost = std::exchange(uplink_, std::nullopt);
  if (!lost) return;
  shunned_ = lost->parent();
  shunned_until_ = context.now() + shunning_time;
  std::vector<NodeId> hints = lost->hints();
  for (const Hop& hop : lost->locator()) {
    if (hints.size() < max_leads / 2) hints.push_back(hop.node);
  }
  if (lost->standby() == context.node()) {
    context.tally("standby took over");
    leads_ = std::move(hints);
    return rise(context);
  }
  if (lost->standby()) hints.push_back(*lost->standby());
  search(context, hints);
  if (mesh_ || !lost->standby()) return;
  // The standby notices on a beat of its own.
  suggested_ = lost->standby();
  rise_at_ += registration_interval + search_time;
}

const Beacon* Hierarchy::nearest_router(std::uint32_t least_level) const {
  const Beacon* nearest = nullptr;
  if (!mesh_) return nearest;
  for (const auto& [router, route] : mesh_->atlas().routes()) {
    if (route.beacon.level() < least_level || router == shunned_) continue;
    if (nearest == nullptr || route.beacon.delay < nearest->delay) nearest = &route.beacon;
  }
  return nearest;
}

void Hierarchy::find_parent(Context& context) {
  const std::uint32_t level = levels_.top();
  if (const Beacon* higher = nearest_router(level + 1))
    return set_parent(context, higher->router, higher->delay);
  if (context.now() < rise_at_) return context.wake_at(rise_at_);
  if (!mesh_ && suggested_) {
    // It has had its time: one more look, and then this node rises unless it has.
    ping(context, *std::exchange(suggested_, std::nullopt));
    rise_at_ = context.now() + search_time / 5;
    return context.wake_at(rise_at_);
  }
  if (!mesh_) return rise(context);
  const auto is_better_peer = [&](const auto& entry) {
    return entry.second.beacon.level() == level && entry.first != shunned_ &&
           outranks(context.roster(), entry.first, context.node());
  };
  if (nearest_router(level) != nullptr && std::ranges::none_of(mesh_->atlas().routes(), is_better_peer))
    rise(context);
}

void Hierarchy::improve_parent(Context& context, bool on_beat) {
  if (!mesh_ || !uplink_) return;
  const std::uint32_t level = levels_.top();
  const Atlas::Route* offered = suggested_ ? mesh_->atlas().find(*suggested_) : nullptr;
  if (offered != nullptr && offered->beacon.level() > level) {
    suggested_.reset();
    const Beacon& beacon = offered->beacon;
    if (must_follow_ || beacon.delay <= uplink_->delay() * 3 / 2 + 2 * near_delay)
      return set_parent(context, beacon.router, beacon.delay);
  }
  const Beacon* nearest = on_beat ? nearest_router(level + 1) : nullptr;
  if (nearest != nullptr && nearest->router != uplink_->parent() &&
      nearest->delay + 2 * near_delay < uplink_->delay() / 2 && nearest->loads[level] < fan_out_ * 7 / 8) {
    set_parent(context, nearest->router, nearest->delay);
  }
}

void Hierarchy::merge_if_small(Context& context) {
  const std::uint32_t level = levels_.top();
  if (!mesh_ || context.now() < risen_at_ + infancy) return;
  const std::uint32_t load = levels_.loads().back();
  if (level > 1 && load == 1 && nearest_router(level) == nullptr) return step_down(context, std::nullopt);
  if (load > std::max(1U, fan_out_ / 4)) return;
  // Plain members must be near their new router; higher ones will go to the nearest, so only that one counts.
  const Beacon* nearest = nearest_router(level);
  for (const auto& [router, route] : mesh_->atlas().routes()) {
    const Beacon& other = route.beacon;
    const auto link = mesh_->links().find(router);
    const bool is_candidate =
        level == 1 ? link != mesh_->links().end() && link->second.is_near() : &other == nearest;
    if (!is_candidate || other.loads[level - 1] + load > std::max(2U, fan_out_ * 3 / 4)) continue;
    const bool stays = other.level() > level || other.loads[level - 1] > fan_out_ / 4 + 1 ||
                       outranks(context.roster(), router, context.node());
    if (stays) return step_down(context, router);
  }
}

bool Hierarchy::settle(Context& context) {
  const bool on_beat = context.every(registration_interval, beat_at_);
  if (context.now() >= shunned_until_) shunned_.reset();
  if (uplink_ && uplink_->has_failed(context.now())) replace_parent(context);
  if (on_beat) merge_if_small(context);
  improve_parent(context, on_beat);
  if (!uplink_) find_parent(context);
  if (!uplink_ && context.now() < rise_at_) context.wake_at(rise_at_);
  const bool has_news = levels_.settle(context, on_beat);
  if (mesh_) mesh_->settle(context, levels_.loads());
  if (uplink_ && uplink_->is_due(context, has_news)) uplink_->renew(context, mesh(), levels_.summary());
  return has_news;
}

}  // namespace souk
