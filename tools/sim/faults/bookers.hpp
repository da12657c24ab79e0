// The people of a trial who book cores: they reserve, change and cancel, and have some jobs use the bookings.
#pragma once

#include "agents/booking/engagement.hpp"
#include "tools/sim/faults/auditor.hpp"
#include "tools/sim/faults/mischief.hpp"

namespace souk::sim {

class Bookers {
 public:
  Bookers(Site& site, Mischief& mischief, std::deque<PlannedJob>& jobs, WorldTime until);

  /// Once all is healed: each booking is whole or gone, and once the rest are cancelled no node holds cores
  /// and the bank has what each booking says. Throws BrokenPromise.
  void check_and_cancel();

 private:
  struct Made {
    VirtualHost* home = nullptr;
    BookingRecord record;
  };

  void reserve(PlannedJob& job);
  void meddle(VirtualHost& home, const reservation::Booking& booking);
  reservation::Slot draw_slot(VirtualHost& host);
  std::vector<Made> stored_bookings();
  /// Empty if the nodes' diaries and the bank's tabs have what the bookings say, and nothing else.
  std::string discrepancy();
  void await_agreement();

  Site& site_;
  Mischief& mischief_;
  bool has_booked_ = false;
  std::set<std::string> acknowledged_;
};

}  // namespace souk::sim
