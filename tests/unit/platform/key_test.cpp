#include "platform/store/key.hpp"

#include <gtest/gtest.h>

#include "platform/core/error.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

constexpr Table some_table{17};
constexpr AgentId some_owner{Kind{200}, NodeId{~0ULL}, 0, 256};

TEST(Key, SortsAsItsNumbersDo) {
  sim::Random random(1);
  const auto any_number = [&] { return random.next() >> (56 - 8 * random.below(8)) >> random.below(9); };
  for (int round = 0; round < 5000; ++round) {
    const std::pair<std::uint64_t, std::uint64_t> left{any_number(), any_number()};
    const std::pair<std::uint64_t, std::uint64_t> right{any_number(), any_number()};
    ASSERT_EQ(
        make_key(some_table, {left.first, left.second}) < make_key(some_table, {right.first, right.second}),
        left < right);
  }
}

TEST(Key, GivesBackItsOwnerAndParts) {
  const Bytes key = make_key(some_table, some_owner, {0, 255, ~0ULL});
  EXPECT_EQ(owner_of_key(key), some_owner);
  EXPECT_EQ(parts_of_key(key), (std::vector<std::uint64_t>{0, 255, ~0ULL}));
  EXPECT_THROW(owner_of_key(make_key(some_table, {1, 2})), DecodeError);
}

TEST(Key, PrefixCoversItsOwnKeysAlone) {
  const KeyRange range = keys_under(make_key(some_table, some_owner, {1}));
  const auto covers = [&](KeyParts parts) {
    const Bytes key = make_key(some_table, some_owner, parts);
    return range.begin <= key && key < range.end;
  };
  EXPECT_TRUE(covers({1}));
  EXPECT_TRUE(covers({1, ~0ULL}));
  EXPECT_FALSE(covers({0, 1}));
  EXPECT_FALSE(covers({2}));
  EXPECT_FALSE(covers({256}));
}

}  // namespace
}  // namespace souk::test
