// Durations, the two kinds of time, and the clock that gives them.
#pragma once

#include <chrono>

namespace souk {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;

/// Counts from boot, through suspend, and cannot be set. Its readings mean nothing on another host.
struct BootClock {
  using duration = Duration;
};
using Instant = std::chrono::time_point<BootClock, Duration>;
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

inline constexpr Instant never = Instant::max();

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() const = 0;
  virtual WallTime wall() const = 0;
};

class HostClock final : public Clock {
 public:
  Instant now() const override;
  WallTime wall() const override;
};

inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace souk
