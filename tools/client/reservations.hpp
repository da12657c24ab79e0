// Finds the bookings that users name. Each function throws Error for one that is not the account's own.
#pragma once

#include <span>

#include "agents/job/workflow.hpp"
#include "agents/protocol/booking_protocol.hpp"
#include "tools/client/connection.hpp"

namespace souk {

struct BookingLocation {
  Address home;
  reservation::Booking booking;
};

BookingLocation locate_booking(Connection& connection, const std::string& name);
/// Those that were made at the connection's node, wherever they are, and those that have moved to it.
std::vector<reservation::Booking> list_bookings(Connection& connection);
/// r3 where it was made, and r3@NODE elsewhere.
std::string label_of(Connection& connection, const reservation::Booking& booking);
/// Local time, rounded up to the second, so that a counter-offer can be typed in as it is shown.
std::string format_time(WallTime time);

/// Gives each booking that the job names its full name, and refuses one that is over or too small for a task.
/// It leaves the names of those that a workflow is to make.
void resolve_reservations(Connection& connection, JobSpec& job, std::span<Step> steps);

}  // namespace souk
