// Tables of parameters, in the forms that spreadsheets and people give them, and times.
#include "tools/client/table_file.hpp"

#include <gmock/gmock.h>

#include "tests/support/failure.hpp"
#include "tools/client/quantities.hpp"

namespace souk::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

ParameterTable table_of(const Bytes& text) { return parse_table("t.csv", text, {"seed", "note"}); }

Bytes as_utf16(std::u16string_view text, bool is_big_endian) {
  Bytes bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(ParameterTable, EveryUsualFormGivesTheSameRows) {
  for (const Bytes& text : std::vector<Bytes>{
           "seed,note\n1,é; $(x)\n2,\n", "\xEF\xBB\xBFseed,note\r\n1,é; $(x)\r\n2,",
           "seed,note\r1,é; $(x)\r2\r", "seed;note\n1;\"é; $(x)\"\n2;\n",
           "sep=:\r\nseed:note\n1:é; $(x)\n2:\n", "\"seed\",\"note\"\n\"1\",\"é; $(x)\"\n\"2\",\"\"\n",
           ",,,\n,seed,note,\n,1,é; $(x),\n,,,\n\n,2,,\n",
           "Runs, by seed, of May\n\n SEED , Note\n1 , é; $(x)\n2, \n",
           "seed,note\n1,é; $(x)\nseed,note\n2,\n",
           as_utf16(u"\uFEFFseed\tnote\r\n1\té; $(x)\r\n2\t\r\n", false),
           as_utf16(u"\uFEFFseed,note\n1,é; $(x)\n2,\n", true)}) {
    EXPECT_EQ(table_of(text).rows.text, "1\té; $(x)\n2\t\n") << text;
  }
}

TEST(ParameterTable, ValuesStayText) {
  EXPECT_EQ(table_of("seed,note\n007,\"a \"\"b\"\",\r\nc\"\n1e3, 5\" disk\n").rows.text,
            "007\ta \"b\",\\nc\n1e3\t 5\" disk\n");
  EXPECT_EQ(table_of("note\na b; $(x)\nc; d\n").rows.text, "a b; $(x)\nc; d\n");
}

TEST(ParameterTable, TheHeaderIsFoundWithoutPlaceholdersToo) {
  EXPECT_THAT(parse_table("t.csv", "Runs\nx;y\n1;2\n3;4\n", {}).columns, ElementsAre("x", "y"));
}

TEST(ParameterTable, ATitleAndDecimalCommasAreRemarkedOn) {
  EXPECT_THAT(table_of("Runs\nseed;note\n1;0,5\n2;0,7\n").remarks,
              ElementsAre(StartsWith("t.csv:2: took this for the header"), StartsWith("t.csv:3: 0,5")));
}

TEST(ParameterTable, WhatCannotBeReadIsNamedWithItsLine) {
  for (const auto& [text, start] : std::vector<std::pair<Bytes, std::string>>{
           {"seed,note\n1,\"a\nb\"\n2,c,d\n", "t.csv:4: the row has 3 fields"},
           {"seed,note,x\n1,a,b\nSource: me\n", "t.csv:3: the row has 1 field"},
           {"seed,note\n1,\"a\n2,b\n", "t.csv:2: a quote is never closed"},
           {"seed,note\n1,\"a\"b\n", "t.csv:2: text follows a closing quote"},
           {"seed,Seed\n1,2\n", "t.csv:1: two columns"},
           {"\nseed,note\n", "t.csv:2: no row follows"},
           {",\n", "t.csv is empty"},
           {"PK\3\4", "t.csv is a workbook"},
           {as_utf16(u"\uFEFFseed\n1", false) + 'x', "t.csv:2: this is broken UTF-16"}}) {
    EXPECT_THAT(failure_of([&content = text] { table_of(content); }), StartsWith(start));
  }
}

TEST(Times, AreDurationsTimesOfDayOrIso8601) {
  const WallTime now{1'893'456'000s};  // 2030-01-01T00:00Z
  const auto after = [&](const char* text) { return parse_time("it", text, now) - now; };
  EXPECT_EQ(after("1h30m"), 90min);
  EXPECT_EQ(after("01:30:00"), 90min);
  EXPECT_EQ(after("2030-01-02T03:04:05.6Z"), 27h + 4min + 5s);
  EXPECT_EQ(after("2030-01-01 18:00+05:30"), 12h + 30min);
  EXPECT_EQ(after("20300101T1800-01"), 19h);
  EXPECT_EQ(after("2030-01-05T18:00") - after("2030-01-05"), 18h);
  EXPECT_EQ((after("2030-01-05T18:00") - after("18:00")) % 24h, 0s);
  for (const char* text : {"0:00", "23:59"}) EXPECT_TRUE(after(text) > 0s && after(text) <= 24h) << text;
  for (const char* text : {"", "1800", "24:00", "2030-02-30", "2030-01-05T18", "0s", "soon"})
    EXPECT_THAT(failure_of([&] { after(text); }), StartsWith("it needs")) << text;
  EXPECT_THAT(failure_of([&] { after("2029-06-01"); }), HasSubstr("still to come"));
}

}  // namespace
}  // namespace souk::test
