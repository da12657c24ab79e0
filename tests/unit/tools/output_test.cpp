#include "tools/cli/output.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace souk::test {
namespace {

TEST(Printable, SpellsOutWhatCouldBreakALineOrSteerATerminal) {
  EXPECT_EQ(printable("a\nb\x1b[2J\x7f"), "a\\x0ab\\x1b[2J\\x7f");
  EXPECT_EQ(printable("\u009b2J"), "\\xc2\\x9b2J");
}

TEST(Printable, LeavesTextInAnyLanguageAlone) { EXPECT_EQ(printable("£5 größe 网格"), "£5 größe 网格"); }

TEST(TextTable, AlignsColumnsByCharactersAsShown) {
  testing::internal::CaptureStdout();
  TextTable table({"NAME", "STATE", "NOTE"});
  table.add({"größe", "", "fine"});
  table.add({"a\tb", "up", ""});
  table.flush();
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "NAME    STATE  NOTE\n"
            "größe   -      fine\n"
            "a\\x09b  up     -\n");
}

TEST(TextTable, PrintsALongTableAsItGoesAndEachRowOnce) {
  constexpr int rows = 25'000;
  TextTable table({"N"});
  testing::internal::CaptureStdout();
  for (int row = 0; row < rows; ++row) table.add({"x"});
  const std::string early = testing::internal::GetCapturedStdout();
  testing::internal::CaptureStdout();
  table.flush();
  EXPECT_EQ(std::ranges::count(early + testing::internal::GetCapturedStdout(), 'x'), rows);
  EXPECT_FALSE(early.empty());
}

}  // namespace
}  // namespace souk::test
