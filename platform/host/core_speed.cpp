#include "platform/host/core_speed.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>

namespace souk {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr int bursts = 200;
/// That of an AMD EPYC core of 2021.
constexpr std::chrono::duration<double, std::micro> usual_burst{85};

/// The work is the C library's, so that it does not depend on how Souk was compiled.
Stopwatch::duration time_burst() {
  constexpr std::array numerals{"2.718281828459045235360287e-105", "6.02214076e23",
                                "1.6180339887498948482e199"};
  const Stopwatch::time_point start = Stopwatch::now();
  volatile double result = 1;
  for (std::size_t round = 0; round < 600; ++round)
    result = std::sin(std::log(std::strtod(numerals[round % numerals.size()], nullptr)) + result);
  return Stopwatch::now() - start;
}

}  // namespace

/// A burst is far shorter than a time slice, so even on a busy host the best of them was not disturbed.
double measure_core_speed() {
  Stopwatch::duration best = Stopwatch::duration::max();
  for (int burst = 0; burst < bursts; ++burst) best = std::min(best, time_burst());
  return std::clamp(usual_burst / best, 0.01, 100.0);
}

}  // namespace souk
