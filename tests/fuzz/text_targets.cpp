// Parses what users write. What a parser accepts must mean the same after it is written out again.
#include <fmt/format.h>

#include "agents/job/job_spec.hpp"
#include "agents/job/shell_script.hpp"
#include "platform/net/invitation.hpp"
#include "tests/fuzz/targets.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/table_file.hpp"
#include "tools/client/user_files.hpp"
#include "tools/client/workflow_file.hpp"
#include "tools/daemon/config_file.hpp"

namespace souk::fuzz {
namespace {

/// Random text never has the right check digits, so the input may also be an invitation's packed content.
bool check_invitation(std::string_view input) {
  auto invitation = unless_refused([&] { return parse_invitation(input); });
  if (!invitation) invitation = unless_refused([&] { return unpack<Invitation>(input); });
  if (!invitation) return false;
  const std::string line = format_invitation(*invitation);
  require(pack(parse_invitation(line)) == pack(*invitation), "an invitation survives a round trip");
  require(!unless_refused([&] { return parse_invitation(line.substr(0, line.size() - 1)); }),
          "an invitation that is cut short is refused");
  return true;
}

bool check_quantity(std::string_view input) {
  const auto size = unless_refused([&] { return parse_size("it", input); });
  if (size) require(parse_size("it", fmt::format("{}B", *size)) == size, "a size survives a round trip");

  const auto rate = unless_refused([&] { return parse_rate("it", input); });
  if (rate)
    require(parse_rate("it", fmt::to_string(rate->credits())) == rate, "a rate survives a round trip");

  const auto duration = unless_refused([&] { return parse_duration("it", input); });
  if (duration) {
    const Duration error = parse_duration("it", format_duration(*duration)) - *duration;
    require(std::chrono::abs(error) <= *duration / 20, "a duration is shown to within a twentieth");
  }
  return size || rate || duration;
}

/// Ranges with steps are merged number by number, and long ones would take up the whole run.
bool may_merge_slowly(std::string_view array) {
  const auto is_digit = [](char letter, int /*any*/) { return letter >= '0' && letter <= '9'; };
  const bool has_long_number = std::search_n(array.begin(), array.end(), 5, 0, is_digit) != array.end();
  return has_long_number && array.find(':') != Bytes::npos && array.find(',') != Bytes::npos;
}

bool check_array(std::string_view input) {
  if (may_merge_slowly(input)) return false;
  const auto numbers = unless_refused([&] { return parse_array("it", input); });
  if (!numbers) return false;
  require(numbers->size() > 0 && numbers->is_valid(), "an array is one that a node will take");
  for (const TaskIndex index : {TaskIndex{0}, numbers->size() / 2, numbers->size() - 1}) {
    require(numbers->index_of(numbers->number_of(index)) == index, "a task's number leads back to it");
  }
  const std::string repeating = fmt::format("{},{}", input, numbers->number_of(numbers->size() / 2));
  require(may_merge_slowly(repeating) || parse_array("it", repeating).size() == numbers->size(),
          "a number that is named again counts once");
  return true;
}

bool check_lines(std::string_view input) {
  const auto lines = unless_refused([&] { return split_lines("it", input); });
  if (!lines) return false;
  require(static_cast<std::uint64_t>(std::ranges::count(lines->text, '\n')) == lines->count,
          "the lines are counted");
  require(lines->text.find_first_of(Bytes("\r\0", 2)) == Bytes::npos, "each line can be an argument");
  // The blank line keeps a second byte order mark from being taken for the first.
  require(split_lines("it", '\n' + lines->text).text == lines->text, "splitting again changes nothing");
  return true;
}

bool check_config(std::string_view input) {
  auto options = unless_refused([&] { return interpret(parse_config("it", input)); });
  if (!options) return false;
  options->invitation.clear();
  require(interpret(parse_config("it", format_config(settings_of(*options)))) == options,
          "remembered options mean the same");
  return true;
}

Bytes with_all_replaced(Bytes text, std::string_view old, std::string_view replacement) {
  for (auto at = text.find(old); at != Bytes::npos; at = text.find(old, at + replacement.size())) {
    text.replace(at, old.size(), replacement);
  }
  return text;
}

/// The text serves as the line too, so the line is full of placeholders that must be left alone.
bool check_placeholders(std::string_view input) {
  if (input.find("%{%}") != Bytes::npos) return false;
  const Bytes numbered = with_all_replaced(Bytes(input), task_placeholder, "42");
  require(fill_in(input, 42, input) == with_all_replaced(numbered, line_placeholder, input),
          "placeholders are replaced once, and nothing else is");
  return true;
}

bool check_script(std::string_view input) {
  const Bytes value = "\1; $(x)";
  if (input.find('\1') != Bytes::npos) return false;
  const Bytes script = fill_in_script(input, TaskValues(42, value));
  const std::size_t at = script.find(value);
  require(at == script.rfind(value) && (at == Bytes::npos || script.substr(at - 2, 2) == "='"),
          "a value appears only where it is assigned");
  return true;
}

bool check_table(std::string_view input) {
  const auto table = unless_refused([&] { return parse_table("it", input, {"seed"}); });
  if (!table) return false;
  std::uint64_t count = 0;
  for (std::string_view rest = table->rows.text; !rest.empty(); ++count) {
    const std::string_view line = next_line(rest);
    const std::vector<Bytes> fields = decode_row(line);
    require(fields.size() == table->columns.size() && encode_row(fields) == line, "a row has each column");
  }
  require(count == table->rows.count && count > 0, "the rows are counted");
  return true;
}

bool check_time(std::string_view input) {
  const WallTime now{1'893'456'000s};
  const auto time = unless_refused([&] { return parse_time("it", input, now); });
  require(!time || *time > now, "a time is still to come");
  return time.has_value();
}

bool check_workflow(std::string_view input) {
  // These would read standard input or search the whole machine.
  const Bytes text = column_key(input);
  if (text.find("each") != Bytes::npos || text.find_first_of("/\\") != Bytes::npos || may_merge_slowly(input))
    return false;
  const auto draft = unless_refused([&] { return describe_workflow("it", input, {}); });
  if (!draft) return false;
  const Submit& job = draft->job;
  require(objection_to(job.spec).empty() && objection_to(*job.workflow, job.spec).empty(),
          "a workflow is one that a node will take");
  return true;
}

}  // namespace

std::vector<Target> text_targets() {
  const Invitation invitation{{"public", {"tcp://192.0.2.1:7700"}, "tcp://127.0.0.1:7700", "host"}, "secret"};
  return {
      {"invitations", check_invitation, {format_invitation(invitation), pack(invitation)}},
      {"quantities", check_quantity, {"512M", "1.5 GiB", "1h30m", "250ms", "01:30:00", "2.5", "1e3"}},
      {"arrays", check_array, {"1-1000", "0-90:10,5-50:3", "1,5,9-12", "9007199254740991"}},
      {"lines", check_lines, {"\xEF\xBB\xBFone\r\n\n \t\ntwo\rthree"}},
      {"configs",
       check_config,
       {"name = 'n'\ncluster = \"eu/lab1\"\ncpus = 4\nmem = '1.5G'\nlease = 00:01:30\nnodes = 2\n",
        "label = ['a=b', \"c=\\u00e9\\n\"] # two\nlisten = '''*:7700'''\njoin = 'secret'\n",
        "[labels]\ngpu = true\nspeed = 2.5\n'a b' = 0x10\n"}},
      {"scripts",
       check_script,
       {"echo %{line} \"$(a '%{line}')\" `b` $((%{task})) # c\ncat <<-'E'\n%{line}\nE\n"}},
      {"tables",
       check_table,
       {"Title\nSeed;note;\r\n1;\"a \"\"b\"\"\nc\"\n2;0,5\n", "sep=,\nseed, x\n1, 2\n"}},
      {"times", check_time, {"2h", "18:00", "2030-06-01T18:00:00.5+02:00", "20300601"}},
      {"workflows",
       check_workflow,
       {"mem = '1G'\n[[task]]\nname = 'c'\nneeds = ['a']\nshell = 'x'\ninputs = ['b-*']\n"
        "[[task]]\nname = 'a'\ncommand = ['x']\nenv = {A = 1}\noutputs = ['*.a']\n"
        "[[task]]\nname = 'b'\narray = '1-3'\nshell = 'x'\ninputs = '%{task}.a'\noutputs = 'b-%{task}'\n"}},
      {"placeholders", check_placeholders, {"out/%{task}-%{line}.txt", "100%%{%{task}}%{other}%"}}};
}

}  // namespace souk::fuzz
