// One host's clocks, which run at the world's pace from starting points of their own.
#pragma once

#include "tools/sim/virtual/world.hpp"

namespace souk::sim {

class VirtualClock final : public Clock {
 public:
  /// What a correct wall clock shows when the world begins.
  static constexpr WallTime first_wall_time{1'800'000'000s};

  explicit VirtualClock(World& world) : world_(world) { reboot(); }

  Instant now() const override { return Instant(world_.now() + boot_offset_); }
  WallTime wall() const override { return first_wall_time + world_.now() + wall_offset_; }

  /// Makes earlier readings of `now` meaningless, as they are on a real host.
  void reboot() { boot_offset_ = world_.random().between(1s, 1000h) - world_.now(); }
  void set_wall_ahead(Duration lead) { wall_offset_ = lead; }

  /// When this clock will show, or showed, that reading.
  WorldTime world_time_of(Instant reading) const {
    return reading == never ? Alarm::unset : reading.time_since_epoch() - boot_offset_;
  }

 private:
  World& world_;
  Duration boot_offset_{};
  Duration wall_offset_{};
};

}  // namespace souk::sim
