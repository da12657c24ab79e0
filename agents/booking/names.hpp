// A booking is named by its number at the node where it was made, as in r3@NODE.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/membership/roster.hpp"

namespace souk {

std::string booking_name(std::uint64_t number, const std::string& home);
/// Nothing if it is no booking's name. The node may be left out.
std::optional<std::uint64_t> booking_number(std::string_view name);
/// What follows the @.
std::string origin_of_booking(const std::string& name);
/// The booking agents that may have it: that of the node where it was made, and that of the bank's node.
std::vector<Address> homes_of_booking(const Roster& roster, const std::string& name);

}  // namespace souk
