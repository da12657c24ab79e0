// What a task's values become in its command, its shell script and its globs.
#include <gmock/gmock.h>

#include <array>
#include <cstdio>

#include "agents/job/job_spec.hpp"
#include "agents/job/shell_script.hpp"
#include "platform/content/pattern.hpp"

namespace souk::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Bytes awkward = "a  b; $(echo run) `echo run` 'c' \"d\" \\n * $HOME %{task}";

/// What a real shell prints.
Bytes output_of(const Bytes& script, const Bytes& line) {
  const Recipe recipe{.command = {"/bin/sh", "-c", script}, .is_script = true};
  Bytes command;
  for (const Bytes& word : fill_task(recipe, 7, line).command) command += shell_quote(word) + ' ';
  FILE* const shell = popen((command + "2>&1").c_str(), "r");
  std::array<char, 1024> buffer{};
  const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), shell);
  pclose(shell);
  return {buffer.data(), count};
}

TEST(ShellScript, AValueStaysOneWordOfTextWhereverItStands) {
  for (const char* script :
       {"printf '<%s>' %{line}", "printf '<%s>' \"%{line}\"", "printf '<%s>' '%{line}'",
        "printf '<%s>' \"$(printf %s %{line})\"", "printf '<%s>' \"$( (printf %s '%{line}') )\"",
        "printf '<%s>' \"`printf %s %{line}`\"", "# it's\nprintf '<%s>' %{line}",
        ": \\' \"'\" $((1 << 2)); printf '<%s>' %{line}", "f() { printf '<%s>' %{line}; }; f other",
        ": <<END\nit's\nEND\nprintf '<%s>' %{line}"}) {
    EXPECT_EQ(output_of(script, awkward), '<' + awkward + '>') << script;
  }
  EXPECT_EQ(output_of("printf '<%s>' %{line} x", ""), "<><x>");
}

TEST(ShellScript, WhatStandsBeforeAPlaceholderDoesNotJoinIt) {
  EXPECT_EQ(output_of(R"(v=x; printf '<%s>' $v%{line} "$%{line}" "\%{line}"; echo %{task}>&1)", "y"),
            "<xy><$y><\\y>7\n");
}

TEST(ShellScript, HereDocumentsGetTheValueAndKeepTheirOwnRules) {
  EXPECT_EQ(
      output_of("v=1; cat <<A; cat <<-'B'\n'%{line}' $v\nA\n\t%{line} $v `x` \\\n\tB\necho end", awkward),
      '\'' + awkward + "' 1\n" + awkward + " $v `x` \\\nend\n");
}

TEST(ShellScript, ArithmeticTakesOnlyWholeNumbers) {
  EXPECT_EQ(output_of("echo $(( (%{task} + %{line}) * 2 )) %{line}", "-3"), "8 -3\n");
  EXPECT_THAT(output_of("echo $((%{line}))", "a[$(echo run)]"), HasSubstr("is not a whole number"));
}

TEST(Placeholders, ColumnsMatchInAnyCaseAndMayHoldAnything) {
  const Recipe recipe{.command = {"%{sample_id}", "%{ NOTE }", "%{%}{note}", "%{task}"},
                      .columns = {"Sample ID", "note"}};
  const Bytes row = encode_row(std::vector<Bytes>{awkward, "two\nlines\tand \\t"});
  EXPECT_EQ(row.find('\n'), Bytes::npos);
  EXPECT_THAT(fill_task(recipe, 7, row).command, ElementsAre(awkward, "two\nlines\tand \\t", "%{note}", "7"));
}

TEST(Placeholders, AValueInAGlobMatchesOnlyItself) {
  const Pattern pattern(fill_task({.inputs = {"%{line}-*"}}, 1, "[ab]*").inputs.front());
  EXPECT_TRUE(pattern.matches("[ab]*-1"));
  EXPECT_FALSE(pattern.matches("ax-1"));
}

TEST(Placeholders, AnUnknownColumnIsRefusedWithTheKnownOnes) {
  const JobSpec spec{.recipe = {.command = {"echo"}, .outputs = {"%{sead}"}, .columns = {"seed", "rate"}},
                     .numbers = TaskNumbers::from_one_to(1),
                     .has_lines = true};
  EXPECT_THAT(objection_to(spec), HasSubstr("no column sead, only seed, rate"));
}

}  // namespace
}  // namespace souk::test
