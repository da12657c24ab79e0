// Seeded random numbers that are the same with every compiler and standard library.
#pragma once

#include <cstdint>

#include "platform/core/time.hpp"

namespace souk::sim {

/// SplitMix64's output function: each bit of the input affects every bit of the result.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }
  /// `bound` must not be zero.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  /// From 0 up to, but without, 1.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool chance(double probability) { return probability > 0 && fraction() < probability; }
  /// Both ends are included.
  Duration between(Duration least, Duration most) {
    if (most <= least) return least;
    return least + Duration(below(static_cast<std::uint64_t>((most - least).count()) + 1));
  }

  /// `choices` must not be empty.
  template <class List>
  auto& pick(List& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace souk::sim
