#include "agents/bank/standings.hpp"

#include <algorithm>

#include "platform/codec/pack.hpp"

namespace souk {

Standing standing_of(const Roster& roster, const std::string& account) {
  const Person* person = roster.person(account);
  if (person == nullptr) return {};
  Standing standing = person->standing.empty() ? Standing{} : unpack<Standing>(person->standing);
  if (person->revoked) standing.base_income = Rate{};
  return standing;
}

double cores_of(const Roster& roster) {
  double cores = 0;
  for (const auto& [node, member] : roster.members()) cores += member.removed ? 0 : member.cores;
  return cores;
}

Rate default_bid_of(const Roster& roster, const std::string& account, double node_cores) {
  const Standing standing = standing_of(roster, account);
  return standing.default_bid(node_cores, standing.base_income ? cores_of(roster) : node_cores);
}

Address address_of_bank(const Roster& roster) {
  const auto seat = std::ranges::max_element(roster.members(), {}, [](const auto& entry) {
    return std::pair(entry.second.tenure, ~entry.second.seniority);
  });
  return {seat->first, bank_id(seat->second.tenure >> 32)};
}

}  // namespace souk
