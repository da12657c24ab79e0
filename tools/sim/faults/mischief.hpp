// Injects faults into a site, and at last heals them all.
#pragma once

#include "tools/sim/faults/site.hpp"

namespace souk::sim {

class Mischief {
 public:
  /// Each trial uses only some kinds of fault, since all at once would leave no time for rare ones to bite.
  Mischief(Site& site, WorldTime until);

  /// Perhaps crashes some host a few events from now, so that short protocols are cut at every step.
  void lie_in_wait();
  /// To be called between any two events.
  void between_events();
  void heal();

 private:
  using Fault = void (Mischief::*)(VirtualHost&, Duration);

  /// Unless all has been healed by then.
  void later(Duration delay, const World::Action& action);
  void announce(const char* fault, VirtualHost& host, Duration length);
  void crash(VirtualHost& host, Duration length);
  void stop_in_order(VirtualHost& host, Duration length);
  void finish_stopping(VirtualHost& host, Incarnation incarnation, Duration length);
  void isolate(VirtualHost& host, Duration length);
  void cut_one_way(VirtualHost& host, Duration length);
  void spoil_packets(VirtualHost& host, Duration length);
  void stall(VirtualHost& host, Duration length);
  void slow_disk(VirtualHost& host, Duration length);
  void fill_disk(VirtualHost& host, Duration length);
  void kill_keepers(VirtualHost& host, Duration length);
  void set_clock_ahead(VirtualHost& host, Duration length);
  void drain(VirtualHost& host, Duration length);
  void resume(VirtualHost& host);

  Site& site_;
  bool is_healed_ = false;
  std::optional<std::uint64_t> crash_at_event_;
};

}  // namespace souk::sim
