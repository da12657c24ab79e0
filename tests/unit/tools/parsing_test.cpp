// What users write on the command line and in files of lines.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "agents/job/limits.hpp"
#include "tests/support/failure.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/user_files.hpp"
#include "tools/sim/virtual/random.hpp"

namespace souk::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

template <class Parse>
void expect_refused(Parse parse, std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    EXPECT_THAT(failure_of([&] { parse("--option", text); }),
                testing::AllOf(StartsWith("--option needs"), HasSubstr(fmt::format("'{}'", text))));
  }
}

TEST(Sizes, EverySpellingOfAUnitMeansAPowerOf1024) {
  for (const char* text : {"4G", "4g", "4GB", "4GiB", "4 Gi", "4096M", "0.00390625T", "4294967296B"}) {
    EXPECT_EQ(parse_size("--mem", text), std::uint64_t{4} << 30) << text;
  }
}

TEST(Sizes, NeedAUnitAndASensibleNumber) {
  expect_refused(parse_size, {"", "4", "G", "-1G", "0G", "4GG", "4Bb", "nanG", "1e400G", "9999P", "1,5G"});
}

TEST(Durations, AddUpTheirUnitsOrReadAsAClock) {
  for (const char* text : {"5400s", "90m", "90min", "1h30m", "1H 30M", "1.5h", "0.0625d", "01:30:00"}) {
    EXPECT_EQ(parse_duration("--for", text), 90min) << text;
  }
  EXPECT_EQ(parse_duration("--for", "1m250ms"), 60'250ms);
}

TEST(Durations, ThatCouldMeanTwoThingsOrOverflowAreRefused) {
  expect_refused(parse_duration, {"", "90", "1h30", "10:00", "00:60:00", "1:2:3:4", "-5s", "5x", "1e18d"});
}

TEST(Durations, AreShownToTwoUnits) {
  EXPECT_EQ(format_duration(1234us), "1.23ms");
  EXPECT_EQ(format_duration(12'340ms), "12.3s");
  EXPECT_EQ(format_duration(90min + 5s), "1h30m");
  EXPECT_EQ(format_duration(49h), "2d01h");
}

TEST(Durations, RoundUpIntoTheNextUnit) {
  EXPECT_EQ(format_duration(999'700us), "1s");
  EXPECT_EQ(format_duration(59'990ms), "1m00s");
  EXPECT_EQ(format_duration(1h - 1ms), "1h00m");
}

TEST(Rates, AreExactToTheMicrocreditAndNeverNegative) {
  EXPECT_EQ(parse_rate("--bid", "2.000001"), Rate{2'000'001});
  EXPECT_EQ(parse_rate("--bid", "0"), Rate{});
  expect_refused(parse_rate, {"", "-1", "inf", "nan", "1e10", "2/h"});
}

TEST(Counts, AreWholeAndWithinTheirBounds) {
  const auto one_to_nine = [](auto what, auto text) { return parse_count(what, text, 1, 9); };
  EXPECT_EQ(one_to_nine("--cpus", "9"), 9);
  expect_refused(one_to_nine, {"", "0", "10", "1.5", "-1", "18446744073709551617"});
}

TEST(Arrays, AgreeWithAPlainSet) {
  sim::Random random(1);
  for (int turn = 0; turn < 2000; ++turn) {
    std::set<std::uint64_t> model;
    std::vector<std::string> parts(1 + random.below(5));
    for (std::string& part : parts) {
      const std::uint64_t first = random.below(60);
      const std::uint64_t last = first + (random.chance(0.3) ? 0 : random.below(25));
      const std::uint64_t step = random.chance(0.5) ? 1 : 1 + random.below(6);
      part = fmt::format("{}-{}:{}", first, last, step);
      if (step == 1) part.resize(part.find(first == last ? '-' : ':'));
      for (std::uint64_t number = first; number <= last; number += step) model.insert(number);
    }
    const std::string text = fmt::to_string(fmt::join(parts, ","));
    const TaskNumbers numbers = parse_array("--array", text);
    ASSERT_EQ(numbers.size(), model.size()) << text;
    TaskIndex index = 0;
    for (const std::uint64_t number : model) ASSERT_EQ(numbers.number_of(index++), number) << text;
  }
}

TEST(Arrays, OfAnyLengthTakeTheRoomOfTheirText) {
  const TaskNumbers numbers = parse_array("--array", "1-600000000,500000000-1000000000");
  EXPECT_EQ(numbers, TaskNumbers::from_one_to(1'000'000'000));
}

TEST(Arrays, ThatAreMalformedAreRefused) {
  expect_refused(parse_array,
                 {"", "5-1", "1-", "-3", "1-5:0", "1,,2", "1,", "3:2", "1..5", "1-10%2", "9007199254740992"});
}

TEST(Lines, MayEndInAnyWayAndBlankOnesAreLeftOut) {
  const Lines lines = split_lines("list", "\xEF\xBB\xBFone\r\n\n \t\n two \rthree\xff");
  EXPECT_EQ(lines.text, "one\n two \nthree\xff\n");
  EXPECT_EQ(lines.count, 3);
}

TEST(Lines, ABadOneIsNamedByFileAndNumber) {
  const auto failure = [](const Bytes& content) { return failure_of([&] { split_lines("list", content); }); };
  EXPECT_THAT(failure(Bytes("a\r\n\nb\0", 6)), StartsWith("list:3: a zero byte"));
  EXPECT_EQ(failure(Bytes(limits::line_bytes, 'x')), "");
  EXPECT_THAT(failure('\n' + Bytes(limits::line_bytes + 1, 'x')), StartsWith("list:2: the line is longer"));
  EXPECT_THAT(failure(" \n\n"), HasSubstr("list has no lines"));
}

}  // namespace
}  // namespace souk::test
