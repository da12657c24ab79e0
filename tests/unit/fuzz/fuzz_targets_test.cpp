// Runs the fuzz targets without libFuzzer, so that every build keeps them working.
#include <gtest/gtest.h>

#include "tests/fuzz/targets.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

Bytes mutated(Bytes input, sim::Random& random) {
  do {
    const std::size_t at = random.below(input.size() + 1);
    const Bytes elsewhere = input.substr(random.below(input.size() + 1), 1 + random.below(4));
    const Bytes noise(1, static_cast<char>(random.next()));
    const Bytes& replacement = random.chance(0.5) ? elsewhere : noise;
    input.replace(at, random.chance(0.7) ? replacement.size() : random.below(8), replacement);
  } while (random.chance(0.5));
  return input;
}

class FuzzTarget : public testing::TestWithParam<fuzz::Target> {};

TEST_P(FuzzTarget, AcceptsItsSeeds) {
  for (const Bytes& seed : GetParam().seeds) {
    EXPECT_TRUE(GetParam().check(seed)) << testing::PrintToString(seed);
  }
}

TEST_P(FuzzTarget, KeepsItsPropertyUnderMutation) {
  sim::Random random(1);
  for (int turn = 0; turn < 3000; ++turn) {
    const Bytes input = mutated(random.pick(GetParam().seeds), random);
    ASSERT_NO_THROW(GetParam().check(input)) << testing::PrintToString(input);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, testing::ValuesIn(fuzz::all_targets()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace souk::test
