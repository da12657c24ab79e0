// A rate of payment.
#pragma once

#include <cmath>
#include <compare>
#include <cstdint>

#include "platform/core/fields.hpp"

namespace souk {

struct Rate {
  std::uint64_t microcredits_an_hour = 0;
  SOUK_FIELDS(microcredits_an_hour)

  static Rate of_credits(double credits_an_hour) {
    return {static_cast<std::uint64_t>(std::llround(credits_an_hour * 1e6))};
  }
  double credits() const { return static_cast<double>(microcredits_an_hour) / 1e6; }
  auto operator<=>(const Rate&) const = default;
};

}  // namespace souk
