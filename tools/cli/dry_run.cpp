#include "tools/cli/dry_run.hpp"

#include <unistd.h>

#include <utility>

#include "agents/job/shell_script.hpp"
#include "tools/cli/output.hpp"

namespace souk {
namespace {

constexpr std::size_t bytes_at_once = 64 << 10;

void add_commands(const JobSpec& spec, std::string_view& lines, std::string& text) {
  const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  for (TaskIndex task = 0; task < spec.numbers.size(); ++task) {
    const FilledTask filled = fill_task(spec.recipe, spec.numbers.number_of(task), next_line(lines));
    for (const Bytes& word : filled.command)
      (text += shell_quote(is_terminal ? printable(word) : word)) += ' ';
    text.back() = '\n';
    if (text.size() >= bytes_at_once) print(std::exchange(text, {}));
  }
}

}  // namespace

void print_commands(const Submit& job) {
  std::string text;
  std::string_view lines = job.lines;
  if (job.workflow) {
    for (const Step& step : job.workflow->steps) add_commands(step.spec, lines, text);
  } else {
    add_commands(job.spec, lines, text);
  }
  print(text);
}

}  // namespace souk
