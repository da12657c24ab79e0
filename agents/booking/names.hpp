// A booking is named by its number at its home, as in r3@NODE.
#pragma once

#include <optional>
#include <string>

#include "platform/membership/roster.hpp"

namespace souk {

std::string booking_name(std::uint64_t number, const std::string& home);
/// Nothing if it is no booking's name. The home may be left out.
std::optional<std::uint64_t> booking_number(std::string_view name);
/// The address of its booking agent; nothing if the grid has no such node, or no longer.
std::optional<Address> home_of_booking(const Roster& roster, const std::string& name);

}  // namespace souk
