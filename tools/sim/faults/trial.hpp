// One trial: jobs run through a stretch of faults, then all is healed and every job must finish.
#pragma once

#include <optional>

#include "tools/sim/faults/site.hpp"

namespace souk::sim {

struct Breach {
  std::uint64_t seed = 0;
  std::string what;
};

struct Verdict {
  /// That of the lowest seed, if several trials broke a promise.
  std::optional<Breach> breach;
  World::Tallies tallies;
  std::uint64_t events = 0;
  /// Equal for equal histories.
  std::uint64_t digest = 0;
};

Verdict run_trial(std::uint64_t seed, const Narrator& narrator = {});

/// On all cores. It stops soon after a breach.
Verdict run_trials(std::uint64_t first_seed, std::uint64_t count);

}  // namespace souk::sim
