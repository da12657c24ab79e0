// Asks for cores on a user's behalf. Each function throws Error; for a refusal, with the counter-offers.
#pragma once

#include "agents/protocol/booking_protocol.hpp"
#include "tools/client/arguments.hpp"
#include "tools/client/connection.hpp"

namespace souk {

inline constexpr std::uint64_t most_booked_cores = 1'000'000;

std::vector<Option> slot_options();
/// Changes only what the arguments mention.
reservation::Slot apply_slot_options(const Arguments& arguments, reservation::Slot slot);

/// So that it can be pasted: as options of `souk reserve`, or as keys of a workflow file.
using SlotWriter = std::string (*)(const reservation::Slot&);
std::string as_options(const reservation::Slot& slot);
std::string as_keys(const reservation::Slot& slot);

reservation::Booking negotiate(Connection& connection, const Reserve& order, SlotWriter write = as_options);
reservation::Booking negotiate(Connection& connection, const Address& home, const ChangeBooking& order);

}  // namespace souk
