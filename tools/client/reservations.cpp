#include "tools/client/reservations.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <set>
#include <utility>

#include "agents/bank/standings.hpp"
#include "agents/booking/names.hpp"

namespace souk {
namespace {

using reservation::Booking;
using reservation::Part;

/// Each wait is twice the last, so that a node that is switched off holds up little.
constexpr Duration first_wait_for_home = 500ms;
constexpr Duration last_wait_for_home = 8s;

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
  const bool is_local = name.find('@') == std::string::npos;
  const std::string origin = is_local ? connection.name_of(connection.self()) : origin_of_booking(name);
  const ListBookings question{booking_name(*number, origin)};
  std::vector<Address> homes = homes_of_booking(connection.roster(), *question.only);
  std::set<NodeId> heirs;
  for (Duration wait = first_wait_for_home; !homes.empty(); wait *= 2) {
    if (wait > last_wait_for_home) {
      throw Error(Fault::unreachable,
                  fmt::format("the home of reservation {}, node {}, does not answer; start it again", name,
                              connection.name_of(homes.front().node)));
    }
    for (const Address& home : std::exchange(homes, {})) {
      const std::optional<Envelope> answer = connection.exchange(make_envelope(home, {}, question), wait);
      const BookingList list = answer ? open_answer<BookingList>(*answer) : BookingList{};
      if (!list.bookings.empty()) return {home, list.bookings.front()};
      if (!answer) homes.push_back(home);
      // The roster at hand may be older than the bank's last move.
      if (list.heir && heirs.insert(*list.heir).second && !connection.roster().is_removed(*list.heir))
        homes.push_back(address_at(*list.heir, kinds::booking));
    }
  }
  throw Error(Fault::input,
              fmt::format("there is no reservation {}; `souk reservations` lists yours", name.substr(0, 80)));
}

std::vector<Booking> list_bookings(Connection& connection) {
  auto list = connection.ask<BookingList>(address_at(connection.self(), kinds::booking), ListBookings{});
  const NodeId seat = list.heir ? address_of_bank(connection.roster()).node : connection.self();
  if (seat == connection.self()) return list.bookings;
  std::vector<Booking> all =
      connection.ask<BookingList>(address_at(seat, kinds::booking), ListBookings{}, last_wait_for_home)
          .bookings;
  const std::string here = connection.name_of(connection.self());
  std::erase_if(all, [&](const Booking& booking) { return origin_of_booking(booking.name()) != here; });
  all.insert(all.end(), list.bookings.begin(), list.bookings.end());
  return all;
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
    if (!booking_number(needs.reservation)) return;
    const auto [entry, is_new] = known.try_emplace(needs.reservation);
    Booking& booking = entry->second;
    if (is_new) booking = locate_booking(connection, needs.reservation).booking;
    require_room(booking, needs.reservation, needs.requirements.cpus);
    needs.reservation = booking.name();
  };
  resolve(job.recipe.needs);
  for (Step& step : steps) resolve(step.spec.recipe.needs);
}

}  // namespace souk
