#include "agents/booking/names.hpp"

#include <charconv>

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

std::optional<Address> home_of_booking(const Roster& roster, const std::string& name) {
  const Member* member = roster.find(name.substr(name.find('@') + 1));
  if (member == nullptr || member->removed) return std::nullopt;
  return address_at(node_id_of(member->contact.key), kinds::booking);
}

}  // namespace souk
