// What the roster says about money: each account's standing, the size of the grid and where the bank is.
#pragma once

#include "agents/protocol/kinds.hpp"
#include "market/standing.hpp"
#include "platform/membership/roster.hpp"

namespace souk {

/// A revoked account has no income.
Standing standing_of(const Roster& roster, const std::string& account);
double cores_of(const Roster& roster);
Rate default_bid_of(const Roster& roster, const std::string& account, double node_cores);

/// A bank's tenure rises with each move, and by more when a new bank replaces one that was lost.
inline std::uint64_t tenure_of(const AgentId& bank, std::uint32_t hops) { return bank.serial << 32 | hops; }
inline AgentId bank_id(std::uint64_t generation) { return {kinds::bank, NodeId{}, generation}; }

/// Where the bank was last heard to be. That node may have been removed.
Address address_of_bank(const Roster& roster);

}  // namespace souk
