// What an account earns, may save and bids by default.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "market/credits.hpp"
#include "market/rate.hpp"

namespace souk {

enum class AccountClass : std::uint8_t { high, normal, low };
constexpr AccountClass last_of(AccountClass /*any*/) { return AccountClass::low; }
inline constexpr std::array all_classes{AccountClass::high, AccountClass::normal, AccountClass::low};

inline std::string_view name_of(AccountClass rank) {
  return std::array{"high", "normal", "low"}.at(static_cast<std::size_t>(rank));
}

inline double multiplier_of(AccountClass rank) {
  return std::array{4.0, 1.0, 0.25}.at(static_cast<std::size_t>(rank));
}

/// Savings are capped at this many hours of income, and a new account starts with that many.
inline constexpr double hours_of_savings = 168;
inline constexpr double hours_of_endowment = 24;

struct Standing {
  AccountClass rank = AccountClass::normal;
  /// Before the class multiplies it. By default it is a credit an hour for each core of the grid.
  std::optional<Rate> base_income;
  SOUK_FIELDS(rank, base_income)
  bool operator==(const Standing&) const = default;

  Rate income(double grid_cores) const {
    return Rate::of_credits(multiplier_of(rank) * (base_income ? base_income->credits() : grid_cores));
  }

  /// What its ordinary jobs bid, all together, on a node: the income times the node's share of the grid.
  Rate default_bid(double node_cores, double grid_cores) const {
    if (!base_income) return income(node_cores);
    return Rate::of_credits(income(grid_cores).credits() * node_cores /
                            std::max({grid_cores, node_cores, 1.0}));
  }
};

}  // namespace souk
