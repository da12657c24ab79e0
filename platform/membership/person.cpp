#include "platform/membership/person.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <tuple>

namespace souk {
namespace {

constexpr std::size_t max_name = 63;

auto precedence_of(const Person& person) {
  return std::tuple(person.generation, person.revision, !person.admin, person.unix_login, person.standing);
}

}  // namespace

Person reconcile(const Person& one, const Person& other) {
  Person both = precedence_of(one) < precedence_of(other) ? other : one;
  if (one.generation != other.generation) return both;
  both.revoked = one.revoked || other.revoked;
  both.keys.clear();
  std::ranges::set_union(one.keys, other.keys, std::back_inserter(both.keys));
  return both;
}

std::string objection_to_user_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  if (!name.empty() && name.size() <= max_name && name.front() != '-' && name.front() != '.' &&
      std::ranges::all_of(name, is_allowed))
    return {};
  return fmt::format(
      "needs a name of 1 to {} ASCII letters, digits, '.', '_' or '-', such as alice, not '{}'", max_name,
      name.substr(0, 80));
}

}  // namespace souk
