#include "agents/request/line_pages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/job/limits.hpp"
#include "agents/job/placeholders.hpp"

namespace souk {
namespace {

constexpr std::size_t page_bytes = 16 << 10;

struct LinePage {
  TaskIndex first = 0;
  Bytes text;
  SOUK_FIELDS(first, text)
};

}  // namespace

std::string objection_to_lines(std::string_view lines, std::uint64_t tasks) {
  if (lines.size() > limits::all_lines_bytes) {
    return fmt::format("a job's lines may take {} together; split the file",
                       format_size(limits::all_lines_bytes));
  }
  std::uint64_t count = 0;
  for (; !lines.empty(); ++count) {
    if (next_line(lines).size() <= limits::line_bytes) continue;
    return fmt::format("a line may be {} long", format_size(limits::line_bytes));
  }
  return count == tasks ? "" : fmt::format("there are {} lines for {} tasks", count, tasks);
}

std::uint64_t store_lines(Context& context, std::string_view lines) {
  std::size_t longest = 0;
  for (TaskIndex next = 0; !lines.empty();) {
    const std::string_view rest = lines;
    const TaskIndex first = next;
    for (; !lines.empty() && rest.size() - lines.size() < page_bytes; ++next) {
      longest = std::max(longest, next_line(lines).size());
    }
    context.put(job_tables::lines, {next - 1},
                LinePage{first, Bytes(rest.substr(0, rest.size() - lines.size()))});
  }
  return longest;
}

std::map<TaskIndex, Bytes> read_lines(const Records& records, const RangeSet& tasks) {
  std::map<TaskIndex, Bytes> lines;
  const Bytes end = keys_under(records.key(job_tables::lines)).end;
  for (RangeSet wanted = tasks; !wanted.empty();) {
    const auto rows =
        records.store().scan({records.key(job_tables::lines, {wanted.lowest()}), end}, {.rows = 1});
    if (rows.empty()) throw std::logic_error("a job's lines are not in its store");
    const auto page = unpack<LinePage>(rows.front().value);
    TaskIndex task = page.first;
    for (std::string_view text = page.text; !text.empty(); ++task) {
      const std::string_view line = next_line(text);
      if (wanted.contains(task)) lines.emplace_hint(lines.end(), task, line);
    }
    wanted.erase(Range{0, task});
  }
  return lines;
}

}  // namespace souk
