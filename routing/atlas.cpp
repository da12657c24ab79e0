#include "routing/atlas.hpp"

#include <algorithm>

namespace souk {
namespace {

constexpr Duration hold_down = 1500ms;
/// A smaller change of delay waits for the next refresh.
constexpr int noticed_fraction = 20;

}  // namespace

void Atlas::note_change(NodeId router) {
  if (std::ranges::find(changes_, router) == changes_.end()) changes_.push_back(router);
}

Atlas::Entry Atlas::lose(Entry entry, Instant now) {
  losses_[entry->first] = {entry->second.beacon.delay, now + hold_down};
  note_change(entry->first);
  return routes_.erase(entry);
}

bool Atlas::make_room(const Beacon& beacon, Instant now) {
  const auto distance = [](const Beacon& one) { return std::pair(one.delay, one.router); };
  std::size_t count = 0;
  auto farthest = routes_.end();
  for (auto entry = routes_.begin(); entry != routes_.end(); ++entry) {
    const Beacon& held = entry->second.beacon;
    if (held.level() != beacon.level()) continue;
    if (++count == 1 || distance(held) > distance(farthest->second.beacon)) farthest = entry;
  }
  if (count < routers_a_level) return true;
  if (distance(beacon) > distance(farthest->second.beacon)) return false;
  lose(farthest, now);
  return true;
}

void Atlas::hear(NodeId neighbour, Duration link, Beacon beacon, Instant now) {
  beacon.delay += link;
  const bool is_withdrawn = beacon.loads.empty() || ++beacon.hops > max_hops;
  const auto entry = routes_.find(beacon.router);
  if (entry == routes_.end()) {
    const auto loss = losses_.find(beacon.router);
    const bool may_be_echo =
        loss != losses_.end() && now < loss->second.until && beacon.delay > loss->second.delay;
    if (is_withdrawn || may_be_echo || !make_room(beacon, now)) return;
    note_change(beacon.router);
    routes_.emplace(beacon.router, Route{beacon, neighbour, now});
    return;
  }
  const Beacon& held = entry->second.beacon;
  if (entry->second.next != neighbour && (is_withdrawn || beacon.delay >= held.delay)) return;
  if (is_withdrawn) {
    lose(entry, now);
    return;
  }
  if (beacon.level() != held.level() ||
      std::chrono::abs(beacon.delay - held.delay) > held.delay / noticed_fraction) {
    note_change(beacon.router);
  }
  if (beacon.level() != held.level() && !make_room(beacon, now)) {
    lose(entry, now);
  } else {
    entry->second = {std::move(beacon), neighbour, now};
  }
}

void Atlas::drop_neighbour(NodeId neighbour, Instant now) {
  for (auto entry = routes_.begin(); entry != routes_.end();) {
    entry = entry->second.next == neighbour ? lose(entry, now) : std::next(entry);
  }
}

void Atlas::expire(Instant now) {
  std::erase_if(losses_, [&](const auto& loss) { return loss.second.until <= now; });
  for (auto entry = routes_.begin(); entry != routes_.end();) {
    entry = entry->second.heard_at + lifetime < now ? lose(entry, now) : std::next(entry);
  }
}

const Atlas::Route* Atlas::find(NodeId router) const {
  const auto found = routes_.find(router);
  return found == routes_.end() ? nullptr : &found->second;
}

Beacon Atlas::beacon_for(NodeId neighbour, NodeId router) const {
  const Route* route = find(router);
  return route != nullptr && route->next != neighbour ? route->beacon : Beacon{router};
}

}  // namespace souk
