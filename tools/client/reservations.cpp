#include "tools/client/reservations.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "agents/booking/names.hpp"

namespace souk {
namespace {

using reservation::Booking;
using reservation::Part;

void require_room(const Booking& booking, const std::string& name, std::uint32_t cpus) {
  if (!booking.is_open()) {
    throw Error(Fault::input,
                fmt::format("reservation {} is over ({}); make another, or give --reservation none", name,
                            name_of(booking.status())));
  }
  const auto fits = [&](const Part& part) { return part.is_live() && part.share.cores >= cpus; };
  if (std::ranges::any_of(booking.parts(), fits)) return;
  throw Error(Fault::input, fmt::format("reservation {0} has {1} cores on no one node; make one with "
                                        "--task-cpus {1}, or give the tasks fewer",
                                        name, cpus));
}

}  // namespace

BookingLocation locate_booking(Connection& connection, const std::string& name) {
  const std::optional<std::uint64_t> number = booking_number(name);
  if (!number) {
    throw Error(Fault::input,
                fmt::format("'{}' is no reservation's id, such as r3 or r3@NODE; see `souk reservations`",
                            name.substr(0, 80)));
  }
  const std::size_t at = name.find('@');
  const NodeId home =
      at == std::string::npos ? connection.self() : connection.node_named(name.substr(at + 1));
  return {address_at(home, kinds::booking), *number};
}

Booking fetch_booking(Connection& connection, const std::string& name) {
  const auto [home, number] = locate_booking(connection, name);
  return connection.ask<BookingList>(home, ListBookings{number}).bookings.at(0);
}

std::string label_of(Connection& connection, const Booking& booking) {
  const std::string& name = booking.name();
  const std::size_t at = name.find('@');
  return name.substr(at + 1) == connection.name_of(connection.self()) ? name.substr(0, at) : name;
}

std::string format_time(WallTime time) {
  const std::time_t seconds = std::chrono::ceil<std::chrono::seconds>(time).time_since_epoch().count();
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::localtime(seconds));
}

void resolve_reservations(Connection& connection, JobSpec& job, std::span<Step> steps) {
  std::map<std::string, Booking> known;
  const auto resolve = [&](Needs& needs) {
    if (needs.reservation.empty()) return;
    const auto [entry, is_new] = known.try_emplace(needs.reservation);
    Booking& booking = entry->second;
    if (is_new) booking = fetch_booking(connection, needs.reservation);
    require_room(booking, needs.reservation, needs.requirements.cpus);
    needs.reservation = booking.name();
  };
  resolve(job.recipe.needs);
  for (Step& step : steps) resolve(step.spec.recipe.needs);
}

}  // namespace souk
