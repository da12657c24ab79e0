#include "agents/resource/deference.hpp"

#include <algorithm>
#include <cmath>

namespace souk {
namespace {

/// One of the resource agent's tables. It holds the end of a pause.
constexpr Table pause_table{first_agent_table + 3};

}  // namespace

std::uint32_t cores_to_yield(const HostUse& use, std::uint32_t cpus, std::uint32_t before) {
  // Tasks that wait for something else are in nobody's way.
  const bool is_contested = use.task_load >= 0.25 && use.task_load + use.load >= use.cores - 0.5;
  const double unsold = std::max(0.0, static_cast<double>(use.cores) - cpus);
  const double wanted = std::clamp(std::round(use.others_load()) - unsold, 0.0, std::max(1U, cpus) - 1.0);
  return std::min(static_cast<std::uint32_t>(wanted), is_contested ? cpus : before);
}

void Deference::start(Context& context) {
  if (const auto end = context.records().get<WallTime>(pause_table, {}))
    paused_until_ = *end == WallTime::max() ? never : context.now() + (*end - context.wall());
  if (profile_.when_idle > 0s) in_use_until_ = never;
}

void Deference::receive(Context& context, const Envelope& envelope) {
  dispatch<SetPause>(envelope, [&](const SetPause& order) {
    const Duration length = std::clamp<Duration>(order.length.value_or(0s), 0s, 100 * 365 * 24h);
    const bool is_endless = order.paused && !order.length;
    paused_until_ = is_endless ? never : context.now() + length;
    // The owner must get the machine back even when its disk is full.
    if (context.disk_is_full()) return context.notify(envelope.from, Agreed{});
    if (order.paused) {
      context.put(pause_table, {}, is_endless ? WallTime::max() : context.wall() + length);
    } else {
      context.erase(pause_table, {});
    }
    context.send(envelope.from, Agreed{});
  });
  dispatch<Presence>(envelope, [&](const Presence& presence) {
    // The next look must come before the time is up.
    if (presence.is_active)
      in_use_until_ = context.now() + std::max<Duration>(profile_.when_idle, 2 * presence_interval);
  });
  dispatch<HostUse>(envelope, [&](const HostUse& use) {
    if (profile_.yields) yielded_ = cores_to_yield(use, profile_.capacity.cpus, yielded_);
  });
}

void Deference::settle(Context& context) {
  const Instant now = context.now();
  if (profile_.when_idle > 0s && context.every(presence_interval, ask_at_))
    context.notify(context.local(kinds::host), AskPresence{});
  pause_ = now < paused_until_   ? "is paused by its owner"
           : now < in_use_until_ ? "waits for its owner to be away"
                                 : "";
  if (!pause_.empty()) context.wake_at(std::max(paused_until_, in_use_until_));
}

}  // namespace souk
