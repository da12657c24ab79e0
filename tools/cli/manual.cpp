#include "tools/cli/manual.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "platform/core/version.hpp"

namespace souk {
namespace {

constexpr const char* closing_sections = R"(.SH EXIT STATUS
.TP
.B 0
Success.
.TP
.B 1
The job or the operation failed.
.TP
.B 2
Bad usage or input.
.TP
.B 3
No grid can be reached.
.SH ENVIRONMENT
.TP
.B SOUK_DIR
The state directory, unless \fB\-\-dir\fR is given.
.TP
.B SOUK_JOIN
An invitation to join or to log in with.
.SH SEE ALSO
The guide, the reference and the notes on operations are in \fIshare/doc/souk\fR, under the prefix that Souk is
installed in.
)";

/// One line, with whatever roff would take for a request, or would set in other type, spelled out.
std::string roff_text(std::string_view text) {
  std::string spelled = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    constexpr std::string_view special = "\\-'\"`~^";
    constexpr std::array spellings{"\\e", "\\-", "\\(aq", "\\(dq", "\\(ga", "\\(ti", "\\(ha"};
    const std::size_t index = special.find(letter);
    spelled += index == std::string_view::npos ? std::string(1, letter) : spellings.at(index);
  }
  return spelled;
}

std::string roff_option(const Option& option) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.{}\n", roff_text("--" + option.name),
                     roff_text(option.value), roff_text(option.help),
                     option.repeats ? " May be repeated." : "");
}

/// Its indented lines are examples, which keep their layout.
std::string roff_footer(const std::string& footer) {
  std::string text;
  std::istringstream lines(footer);
  for (std::string line; std::getline(lines, line);) {
    text += line.empty()            ? ".PP\n"
            : line.starts_with(' ') ? fmt::format(".EX\n{}\n.EE\n", roff_text(line))
                                    : roff_text(line) + '\n';
  }
  return text.empty() ? text : ".PP\n" + text;
}

std::string roff_command(const std::string& program, const Command& command) {
  std::string text =
      fmt::format(".SS \"{}\"\n{}.\n", roff_text(usage_of(program + ' ' + command.name, command)),
                  roff_text(command.summary));
  if (command.operands == Operands::unparsed)
    text += fmt::format("See \\fB{}\\fR(1).\n", roff_text(program + '-' + command.name));
  for (const Option& option : command.options) {
    if (!option.help.empty()) text += roff_option(option);
  }
  return text + roff_footer(command.footer);
}

std::string in_capitals(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace

std::string manual_page(const std::string& program, const std::string& summary,
                        const std::vector<Command>& commands) {
  std::string title = program;
  std::ranges::replace(title, ' ', '-');
  std::string page = fmt::format(
      ".TH {} 1 \"\" \"Souk {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n"
      ".SH SYNOPSIS\n\\fB{}\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n"
      ".SH DESCRIPTION\nResults go to standard output, and notices and errors to standard error.\n"
      "Every command takes \\fB\\-\\-help\\fR, and:\n{}",
      roff_text(in_capitals(title)), release_version, roff_text(title), roff_text(summary), program,
      roff_option(directory_option()));
  std::optional<std::string> group;
  for (const Command& command : commands) {
    if (std::exchange(group, command.group) != command.group)
      page += fmt::format(".SH {}\n", command.group.empty() ? "COMMANDS" : in_capitals(command.group));
    page += roff_command(program, command);
  }
  return page + closing_sections;
}

}  // namespace souk
