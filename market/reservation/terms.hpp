// The words that both sides of a booking use, and its limits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/time.hpp"

namespace souk::reservation {

inline constexpr Duration longest_booking = 24h;
inline constexpr Duration furthest_start = 30 * 24h;
/// This long before the start, nodes are watched, and a job that waits claims the cores.
inline constexpr Duration claim_lead = 30s;
/// A node that is silent for this long is suspect.
inline constexpr Duration suspicion_time = 2s;
/// A claimed booking that lacks cores for this long is broken.
inline constexpr Duration longest_shortfall = 60s;

struct Slot {
  std::uint32_t cores = 0;
  WallTime start;
  WallTime end;
  SOUK_FIELDS(cores, start, end)
  bool operator==(const Slot&) const = default;

  bool overlaps(const Slot& other) const { return start < other.end && other.start < end; }
  double core_hours() const { return cores * std::max(0.0, in_seconds(end - start)) / 3600; }
  Slot rest_from(WallTime time) const { return {cores, std::max(start, time), end}; }
  /// A booking that no job has claimed by then is lost.
  WallTime grace_end() const {
    return std::min(end, start + std::clamp<Duration>((end - start) / 4, 5s, 10min));
  }
};

/// Why no booking can have that slot, starting with the option to blame. Empty if one can.
inline std::string objection_to(const Slot& slot, WallTime now) {
  if (slot.start > now + furthest_start) return "--start may be 30 days ahead at most; give an earlier one";
  if (slot.start < now - 1min || slot.end <= std::max(slot.start, now))
    return "--start is a time that has passed; give a later one";
  return slot.end > slot.start + longest_booking ? "--for may be 24h at most; make several reservations" : "";
}

/// Of one node's part in a booking. It only ever rises, so messages may be repeated or come out of order.
enum class Stage : std::uint8_t { backup, booked, claimed, released };
constexpr Stage last_of(Stage /*any*/) { return Stage::released; }

/// What became of a part. One is bumped by a node that is up, and has overbooked.
enum class Fate : std::uint8_t { none, kept, no_show, bumped, failed };
constexpr Fate last_of(Fate /*any*/) { return Fate::failed; }

struct Hold {
  Slot slot;
  Stage stage = Stage::booked;
  SOUK_FIELDS(slot, stage)
};

/// Counts in which old events fade.
struct Record {
  double good = 0;
  double bad = 0;
  SOUK_FIELDS(good, bad)

  void note(bool is_good) {
    constexpr double memory = 0.99;
    good = good * memory + (is_good ? 1 : 0);
    bad = bad * memory + (is_good ? 0 : 1);
  }
};

/// A node's answer to a request.
struct Tender {
  /// The most cores that it serves under bookings at one time.
  std::uint32_t limit = 0;
  /// What it has promised in the time that was asked about.
  std::vector<Hold> holds;
  /// In credits a core-hour.
  double price = 0;
  double reputation = 1;
  /// Of being up throughout the slot, and at any one moment of it.
  double chance = 1;
  double availability = 1;
  /// Its bookings that were claimed, and those that were not.
  Record shows;
  SOUK_FIELDS(limit, holds, price, reputation, chance, availability, shows)
};

/// Brings one part of a booking to a stage.
struct Commitment {
  std::string booking;
  std::uint32_t part = 0;
  std::string account;
  Hold hold;
  Fate fate = Fate::none;
  /// By how much the cluster's pool lets the node exceed its limit in what it promises.
  double overbooking = 1;
  /// The booking's parts below this one are about to be given up for it.
  std::uint32_t replaces_below = 0;
  /// The booking's home, and how often that has changed.
  NodeId home{};
  std::uint32_t moves = 0;
  SOUK_FIELDS(booking, part, account, hold, fate, overbooking, replaces_below, home, moves)
};

/// A grid has them all. The simulator turns them off to measure each.
struct Mechanisms {
  bool overbooking = true;
  bool standby = true;
  bool backups = true;
  bool incentives = true;
};

}  // namespace souk::reservation
