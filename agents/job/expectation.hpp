// How a job stands with its budget, its deadline and its account's credits.
#pragma once

#include <array>
#include <string_view>

#include "market/strategy.hpp"

namespace souk {

/// Why a job does not bid as it was told to.
enum class Funding : std::uint8_t { sound, budget_spent, account_empty, bank_away };
constexpr Funding last_of(Funding /*any*/) { return Funding::bank_away; }

inline std::string_view name_of(Verdict verdict) {
  return std::array{"unknown", "feasible", "doubtful", "hopeless"}.at(static_cast<std::size_t>(verdict));
}

/// For a job with a budget or a deadline.
struct Expectation {
  Verdict verdict = Verdict::unknown;
  std::optional<WallTime> finish;
  /// For the whole job, what it has spent included.
  Credits cost;
  SOUK_FIELDS(verdict, finish, cost)
};

}  // namespace souk
