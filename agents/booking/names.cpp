#include "agents/booking/names.hpp"

#include <charconv>

#include "agents/bank/standings.hpp"
#include "agents/protocol/kinds.hpp"

namespace souk {

std::string booking_name(std::uint64_t number, const std::string& home) {
  return 'r' + std::to_string(number) + '@' + home;
}

std::optional<std::uint64_t> booking_number(std::string_view name) {
  if (!name.starts_with('r') || name.ends_with('@')) return std::nullopt;
  const std::string_view digits = name.substr(1, name.find('@') - 1);
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return failure == std::errc() && end == digits.data() + digits.size() ? std::optional(number)
                                                                        : std::nullopt;
}

std::string origin_of_booking(const std::string& name) { return name.substr(name.find('@') + 1); }

std::vector<Address> homes_of_booking(const Roster& roster, const std::string& name) {
  const Member* origin = roster.find(origin_of_booking(name));
  const NodeId seat = address_of_bank(roster).node;
  const NodeId first = origin == nullptr || origin->removed ? seat : node_id_of(origin->contact.key);
  std::vector<Address> homes{address_at(first, kinds::booking)};
  if (seat != first) homes.push_back(address_at(seat, kinds::booking));
  return homes;
}

}  // namespace souk
