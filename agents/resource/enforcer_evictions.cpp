// The part of the enforcer that decides which tasks give up their memory or GPUs.
#include <algorithm>

#include "agents/resource/enforcer.hpp"

namespace souk {

void Enforcer::evict_for_memory(bool is_short, std::uint64_t memory_in_use, Allotments& allotments,
                                Instant now) {
  for (auto& [name, bidder] : bidders_)
    bidder.denied_since = bidder.memory_denied > 0 ? std::min(bidder.denied_since, now) : never;
  if (!is_short) return;
  bool has_evicted = evict_long_paused(allotments, false, now);
  for (auto bidder = bidders_.begin(); bidder != bidders_.end() && !has_evicted; ++bidder) {
    Bidder& denied = bidder->second;
    const bool is_due = denied.booked > 0 ? denied.memory_denied > 0 && now >= denied.evict_at
                                          : denied.denied_since <= now - eviction_delay;
    if (!is_due) continue;
    const Allotments evictions = evictions_for(denied, memory_in_use);
    if (!evictions.empty()) denied.evict_at = now + eviction_delay;
    allotments.insert(allotments.end(), evictions.begin(), evictions.end());
    has_evicted = !evictions.empty();
  }
  if (!has_evicted) return;
  // The evicted take a while to go, and what they leave may be enough for all who wait.
  for (auto& [name, bidder] : bidders_) bidder.denied_since = never;
}

/// Work is thrown away only for a bid at least twice as high: a strict order, so that no two bidders can
/// evict each other for ever. A checkpoint loses nothing, but a bid of nothing is only for what others leave.
bool Enforcer::may_evict(const Bidder& denied, const Bidder& holder, const Seat& seat) {
  if (denied.booked > 0 || holder.booked > 0) return holder.booked == 0;
  if (denied.lag <= std::max(holder.lag, lag_worth_a_pause)) return false;
  const double offered = denied.rate.credits();
  const double held = holder.rate.credits();
  if (offered == 0) return held == 0 && seat.claim.checkpoints;
  return seat.claim.checkpoints || 2 * held <= offered;
}

/// None, unless together they make room. Tasks that lose no work go first, and then the lowest bids.
Enforcer::Allotments Enforcer::evictions_for(const Bidder& denied, std::uint64_t memory_in_use) const {
  std::multimap<std::pair<bool, double>, std::pair<AgentId, const Claim*>> holders;
  for (const auto& [name, holder] : bidders_) {
    for (const auto& [agent, seat] : holder.seats) {
      if (seat.claim.memory == 0 || !may_evict(denied, holder, seat)) continue;
      holders.insert({{!seat.claim.checkpoints, holder.rate.credits()}, {agent, &seat.claim}});
    }
  }
  const auto has_room = [&] { return memory_in_use + denied.memory_denied <= capacity_.memory; };
  Allotments evictions;
  for (const auto& [rank, holder] : holders) {
    const auto& [agent, claim] = holder;
    for (std::uint32_t left = claim->running + claim->paused + claim->stranded; left > 0 && !has_room();
         --left) {
      evictions.emplace_back(agent, Allotment{std::min(claim->running, left - 1), true});
      memory_in_use -= claim->memory;
    }
  }
  return has_room() ? evictions : Allotments();
}

bool Enforcer::evict_long_paused(Allotments& allotments, bool for_gpus, Instant now) {
  for (auto& [name, bidder] : bidders_) {
    for (auto& [agent, seat] : bidder.seats) {
      if (seat.paused_since > now - eviction_delay || (for_gpus && seat.claim.gpus == 0)) continue;
      seat.paused_since = now;
      allotments.emplace_back(agent, Allotment{seat.claim.running, true});
      return true;
    }
  }
  return false;
}

}  // namespace souk
