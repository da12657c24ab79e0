#include "market/reservation/diary.hpp"

#include <cmath>
#include <limits>

namespace souk::reservation {
namespace {

constexpr std::size_t most_entries = 4096;
constexpr Duration memory_of_releases = 1h;
/// In credits a core-hour, above the floor: what an account's default income buys of each core.
constexpr double premium = 1;
/// A newcomer is credited with this many kept bookings, and one that is broken outweighs so many.
constexpr double benefit_of_doubt = 10;
constexpr double weight_of_breach = 5;
constexpr double rounding = 1e-9;

}  // namespace

double peak_of(std::span<const Hold> holds, const Slot& slot, const Weights& weights) {
  double level = 0;
  std::vector<std::pair<WallTime, double>> steps;
  for (const Hold& hold : holds) {
    const double cores = hold.slot.cores * weights.of(hold.stage);
    if (cores == 0 || !hold.slot.overlaps(slot)) continue;
    if (hold.slot.start <= slot.start) level += cores;
    if (hold.slot.start > slot.start) steps.emplace_back(hold.slot.start, cores);
    if (hold.slot.end < slot.end) steps.emplace_back(hold.slot.end, -cores);
  }
  std::ranges::sort(steps);
  double peak = level;
  for (const auto& [time, change] : steps) peak = std::max(peak, level += change);
  return peak;
}

std::uint32_t room_in(std::span<const Hold> holds, const Slot& slot, double limit, const Weights& weights) {
  return static_cast<std::uint32_t>(std::max(0.0, limit - peak_of(holds, slot, weights) + rounding));
}

std::uint32_t bookable_cores(std::uint32_t cores, double share) {
  return static_cast<std::uint32_t>(std::ceil(std::max(0.0, cores * share - rounding)));
}

void add_forecast(Tender& tender, const Reliability& reliability, const Slot& slot, WallTime now) {
  const Slot rest = slot.rest_from(now);
  const Duration length = std::max<Duration>(rest.end - rest.start, 0s);
  tender.chance = reliability.chance_up(rest.start - now, length);
  tender.availability = reliability.chance_up(rest.start - now + length / 2, 0s);
}

double Diary::reputation() const {
  const double kept = conduct_.good + benefit_of_doubt;
  return kept / (kept + weight_of_breach * conduct_.bad);
}

/// Leaves out those parts of that booking.
std::vector<Hold> Diary::holds_in(const Slot& span, const std::string& booking, std::uint32_t from_part,
                                  std::uint32_t below_part) const {
  std::vector<Hold> holds;
  for (const auto& [key, entry] : entries_) {
    if (!entry.hold.slot.overlaps(span)) continue;
    if (key.second < from_part || key.second >= below_part || key.first != booking)
      holds.push_back(entry.hold);
  }
  return holds;
}

Tender Diary::tender(std::uint32_t limit, double floor, const Slot& span, const std::string& except) const {
  return {.limit = entries_.size() < most_entries ? limit : 0,
          .holds = holds_in(span, except, 0, std::numeric_limits<std::uint32_t>::max()),
          .price = floor + premium * reputation(),
          .reputation = reputation(),
          .shows = shows_};
}

bool Diary::has(const Commitment& commitment) const {
  const Key key(commitment.booking, commitment.part);
  if (commitment.hold.stage == Stage::released) return released_.contains(key);
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second.hold.stage >= commitment.hold.stage;
}

bool Diary::is_superseded(const Commitment& commitment) const {
  const auto found = entries_.find({commitment.booking, commitment.part});
  return found != entries_.end() && found->second.moves > commitment.moves;
}

bool Diary::follow_home(const Commitment& commitment) {
  const auto found = entries_.find({commitment.booking, commitment.part});
  if (found == entries_.end() || found->second.moves >= commitment.moves) return false;
  found->second.home = commitment.home;
  found->second.moves = commitment.moves;
  return true;
}

bool Diary::commit(const Commitment& commitment, std::uint32_t limit, WallTime now) {
  if (has(commitment)) return true;
  const Key key(commitment.booking, commitment.part);
  const auto& [slot, stage] = commitment.hold;
  if (stage == Stage::released) {
    entries_.erase(key);
    released_[key] = now + memory_of_releases;
    const Fate fate = commitment.fate;
    if (fate == Fate::kept || fate == Fate::failed) conduct_.note(fate == Fate::kept);
    if (fate == Fate::kept || fate == Fate::no_show) shows_.note(fate == Fate::kept);
    return true;
  }
  if (released_.contains(key)) return false;
  const std::uint32_t room =
      stage == Stage::claimed
          ? room_in(holds_in(slot, key.first, key.second, key.second + 1), slot, limit, claims_only)
          : room_in(holds_in(slot, key.first, 0, commitment.replaces_below), slot,
                    limit * commitment.overbooking, stage == Stage::backup ? Weights{} : without_backups);
  if (slot.cores > std::min(room, limit)) return false;
  entries_[key] = {commitment.account, commitment.hold, commitment.home, commitment.moves};
  return true;
}

}  // namespace souk::reservation
