// One node's side of bookings: what it has promised, what more it may, and its reputation.
#pragma once

#include <map>
#include <span>

#include "market/forecast.hpp"
#include "market/reservation/terms.hpp"

namespace souk::reservation {

/// What a core counts as at each stage.
struct Weights {
  double backup = 1;
  double booked = 1;
  double claimed = 1;

  double of(Stage stage) const {
    return stage == Stage::backup ? backup : stage == Stage::booked ? booked : claimed;
  }
};
inline constexpr Weights claims_only{0, 0, 1};
/// Backups lie in the standby, and keep no booking from being made.
inline constexpr Weights without_backups{0, 1, 1};

/// The most cores that are held at any moment of the slot.
double peak_of(std::span<const Hold> holds, const Slot& slot, const Weights& weights = {});
/// The cores that a node with this limit can still promise.
std::uint32_t room_in(std::span<const Hold> holds, const Slot& slot, double limit,
                      const Weights& weights = {});
/// Rounded up, so that the smallest node can be booked.
std::uint32_t bookable_cores(std::uint32_t cores, double share);

void add_forecast(Tender& tender, const Reliability& reliability, const Slot& slot, WallTime now);

class Diary {
 public:
  struct Entry {
    std::string account;
    Hold hold;
    NodeId home{};
    std::uint32_t moves = 0;
    SOUK_FIELDS(account, hold, home, moves)
  };
  /// The booking, and the number of its part.
  using Key = std::pair<std::string, std::uint32_t>;

  /// With the holds that overlap `span`, but for those of the booking `except`.
  Tender tender(std::uint32_t limit, double floor, const Slot& span, const std::string& except = {}) const;
  /// Returns whether the part is now at that stage. The same commitment may be made any number of times.
  bool commit(const Commitment& commitment, std::uint32_t limit, WallTime now);
  /// Whether the commitment has been made already.
  bool has(const Commitment& commitment) const;
  /// Whether a later home of the booking has been heard from about that part.
  bool is_superseded(const Commitment& commitment) const;
  /// Returns true if the part is held here, and the commitment brings news of a later home.
  bool follow_home(const Commitment& commitment);
  /// Drops what has ended, and the bookings of homes for which `is_gone` holds. Returns true if there were
  /// any.
  template <class Predicate>
  bool tidy(WallTime now, Predicate is_gone) {
    const auto is_over = [&](const auto& entry) {
      return entry.second.hold.slot.end <= now || is_gone(entry.second.home);
    };
    return std::erase_if(entries_, is_over) +
               std::erase_if(released_, [&](const auto& entry) { return entry.second <= now; }) >
           0;
  }

  const std::map<Key, Entry>& entries() const { return entries_; }
  /// From 0 to 1. It scales what the node may charge above its floor.
  double reputation() const;

  SOUK_FIELDS(entries_, released_, shows_, conduct_)

 private:
  std::vector<Hold> holds_in(const Slot& span, const std::string& booking, std::uint32_t from_part,
                             std::uint32_t below_part) const;

  std::map<Key, Entry> entries_;
  /// Each until a delayed commitment can no longer bring it back.
  std::map<Key, WallTime> released_;
  Record shows_;
  Record conduct_;
};

}  // namespace souk::reservation
