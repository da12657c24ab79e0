#include "platform/core/range_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

using Numbers = std::set<std::uint64_t>;

Numbers numbers_in(const RangeSet& set) {
  Numbers numbers;
  set.for_each([&](std::uint64_t number) { numbers.insert(number); });
  return numbers;
}

Numbers take_from(Numbers& model, std::uint64_t count, bool lowest) {
  Numbers taken;
  while (taken.size() < count && !model.empty())
    taken.insert(model.extract(lowest ? *model.begin() : *model.rbegin()));
  return taken;
}

TEST(RangeSet, AgreesWithAPlainSet) {
  sim::Random random(1);
  RangeSet set;
  Numbers model;
  for (int step = 0; step < 5000; ++step) {
    const std::uint64_t begin = random.below(60);
    const std::uint64_t length = random.below(8);
    RangeSet other(Range{begin, begin + length});
    other.insert(random.below(60));
    const Numbers others = numbers_in(other);

    Numbers both;
    std::ranges::set_intersection(model, others, std::inserter(both, both.end()));
    ASSERT_EQ(numbers_in(set.intersection(other)), both) << step;
    if (random.chance(0.6)) {
      set.insert(other);
      model.insert(others.begin(), others.end());
    } else if (random.chance(0.5)) {
      set.erase(other);
      for (const std::uint64_t number : others) model.erase(number);
    } else {
      const bool lowest = random.chance(0.5);
      ASSERT_EQ(numbers_in(lowest ? set.take_lowest(length) : set.take_highest(length)),
                take_from(model, length, lowest));
    }
    ASSERT_TRUE(set.is_valid()) << step;
    ASSERT_EQ(numbers_in(set), model) << step;
    ASSERT_EQ(set.size(), model.size());
    ASSERT_EQ(set.contains(begin), model.contains(begin));
  }
}

TEST(RangeSet, KeepsARunOfNumbersAsOneRange) {
  RangeSet set(Range{0, 5'000'000});
  set.insert(Range{5'000'001, 10'000'000});
  set.insert(5'000'000);
  EXPECT_EQ(set.ranges(), (std::vector<Range>{{0, 10'000'000}}));
}

}  // namespace
}  // namespace souk::test
