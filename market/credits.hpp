// An amount of money.
#pragma once

#include <cmath>
#include <compare>
#include <cstdint>

#include "platform/core/fields.hpp"

namespace souk {

struct Credits {
  std::int64_t micro = 0;
  SOUK_FIELDS(micro)

  /// The most that one budget, grant or balance may be. Sums of thousands of them still fit.
  static constexpr double most = 1e9;

  static Credits of(double credits) { return {std::llround(credits * 1e6)}; }
  static Credits rounded_down(double credits) { return {static_cast<std::int64_t>(credits * 1e6)}; }
  double whole() const { return static_cast<double>(micro) / 1e6; }

  auto operator<=>(const Credits&) const = default;
  Credits operator+(Credits other) const { return {micro + other.micro}; }
  Credits operator-(Credits other) const { return {micro - other.micro}; }
  Credits& operator+=(Credits other) { return *this = *this + other; }
  Credits& operator-=(Credits other) { return *this = *this - other; }
};

}  // namespace souk
