#include "tools/client/negotiation.hpp"

#include <fmt/format.h>

#include "tools/client/phrases.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/reservations.hpp"

namespace souk {
namespace {

using reservation::Booking;
using reservation::Slot;

/// To the second, where format_duration may round.
std::string format_length(const Slot& slot) {
  const auto length = std::chrono::floor<std::chrono::seconds>(slot.end - slot.start);
  return length < 1h || length % 1min == 0s ? format_duration(length) : fmt::format("{}s", length.count());
}

std::string describe(const CounterOffers& answer, const Slot& asked, SlotWriter write) {
  std::vector<std::string> offers;
  for (Slot slot : answer.slots) {
    if (slot.start == asked.start && slot.end < asked.end) slot.end -= 1s;
    if (slot.end < slot.start + 1s) continue;
    offers.push_back(write(slot));
  }
  const std::string cause =
      answer.bookable < asked.cores
          ? fmt::format("the nodes let only {} be booked at a time", count_of(answer.bookable, "core"))
          : fmt::format("{} cannot be had for all that time", count_of(asked.cores, "core"));
  return fmt::format(
      "{}{}; {}", cause,
      answer.obstacles.empty() ? "" : " (" + printable(list_some(answer.obstacles, "; ")) + ")",
      offers.empty() ? "there is no counter-offer, so try other options"
                     : fmt::format("the nearest counter-offers are {}", fmt::join(offers, ", or ")));
}

Booking place_order(Connection& connection, const Envelope& order, const Slot& slot, SlotWriter write) {
  const std::optional<Envelope> answer = connection.exchange(order, Connection::usual_timeout);
  if (!answer)
    throw Error(Fault::unreachable, "the node did not answer; `souk reservations` shows what is booked");
  dispatch<CounterOffers>(*answer, [&](const CounterOffers& offers) {
    throw Error(Fault::operation, describe(offers, slot, write));
  });
  return open_answer<BookingList>(*answer).bookings.at(0);
}

}  // namespace

Slot apply_slot_options(const Arguments& arguments, Slot slot) {
  Duration length = slot.end - slot.start;
  if (const auto text = arguments.value("cpus"))
    slot.cores = parse_count("--cpus", *text, 1, most_booked_cores);
  if (const auto text = arguments.value("for")) length = parse_positive_duration("--for", *text);
  if (const auto text = arguments.value("start"))
    slot.start = text == "now" ? HostClock().wall() : parse_time("--start", *text, HostClock().wall());
  slot.end = slot.start + length;
  return slot;
}

std::vector<Option> slot_options() {
  return {{"cpus", "N", "Cores in all, on one node or on several (default 1)"},
          {"start", "TIME", "From when: now, 2h from now, 18:00 or 2030-06-01T18:00"},
          {"for", "D", "For how long, up to 24h"}};
}

std::string as_options(const Slot& slot) {
  return fmt::format("--cpus {} --start {} --for {}", slot.cores, format_time(slot.start),
                     format_length(slot));
}

std::string as_keys(const Slot& slot) {
  return fmt::format(R"({{cpus = {}, start = "{}", for = "{}"}})", slot.cores, format_time(slot.start),
                     format_length(slot));
}

Booking negotiate(Connection& connection, const Reserve& order, SlotWriter write) {
  return place_order(connection, make_envelope(address_at(connection.self(), kinds::booking), {}, order),
                     order.slot, write);
}

Booking negotiate(Connection& connection, const Address& home, const ChangeBooking& order) {
  return place_order(connection, make_envelope(home, {}, order), order.slot, as_options);
}

}  // namespace souk
