// An event loop for tests of the real parts.
#pragma once

#include "platform/core/poller.hpp"

namespace souk::test {

struct RealLoop {
  /// Only a failing test waits this long.
  static constexpr Duration patience = 30s;

  /// Also looks every few milliseconds, for conditions that no descriptor announces.
  bool run_until(const std::function<bool()>& condition) {
    const Instant deadline = clock.now() + patience;
    while (!condition()) {
      if (clock.now() > deadline) return false;
      poller.wait(clock.now() + 2ms);
    }
    return true;
  }

  HostClock clock;
  Poller poller;
};

}  // namespace souk::test
