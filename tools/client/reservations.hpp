// Finds the bookings that users name. Each function throws Error for one that is not the account's own.
#pragma once

#include <span>

#include "agents/job/workflow.hpp"
#include "agents/protocol/booking_protocol.hpp"
#include "tools/client/connection.hpp"

namespace souk {

struct BookingLocation {
  Address home;
  std::uint64_t number = 0;
};

BookingLocation locate_booking(Connection& connection, const std::string& name);
reservation::Booking fetch_booking(Connection& connection, const std::string& name);
/// r3 where it was made, and r3@NODE elsewhere.
std::string label_of(Connection& connection, const reservation::Booking& booking);
/// Local time, rounded up to the second, so that a counter-offer can be typed in as it is shown.
std::string format_time(WallTime time);

/// Gives each booking that the job names its full name, and refuses one that is over or too small for a task.
void resolve_reservations(Connection& connection, JobSpec& job, std::span<Step> steps);

}  // namespace souk
