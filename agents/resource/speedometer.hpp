// Has the speed of a node's cores measured, and keeps it in the roster, which remembers it.
#pragma once

#include "platform/container/context.hpp"

namespace souk {

/// The speed to offer: that of the first node in the roster whose own is the same but for noise.
double speed_among_peers(const Roster& roster);

class Speedometer {
 public:
  void receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  double speed() const { return speed_; }

 private:
  double speed_ = 1;
  std::optional<std::uint64_t> roster_seen_;
  /// Since the node started.
  double best_ = 0;
  int measures_ = 0;
  std::optional<Instant> measure_at_;
};

}  // namespace souk
