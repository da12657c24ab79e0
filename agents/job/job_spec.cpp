#include "agents/job/job_spec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/job/limits.hpp"

namespace souk {
namespace {

bool mentions(std::string_view text, std::string_view placeholder) {
  return text.find(placeholder) != std::string_view::npos;
}

std::string objection_to_size(const JobSpec& spec) {
  if (spec.numbers.size() > limits::tasks_in_job) {
    return fmt::format("a job may have {} tasks, not {}; split it", limits::tasks_in_job,
                       spec.numbers.size());
  }
  if (spec.numbers.parts() > limits::array_parts) {
    return fmt::format("an array may have {} separate ranges; use --each-line", limits::array_parts);
  }
  if (spec.name.size() > limits::name_bytes)
    return fmt::format("a name may have {} bytes", limits::name_bytes);
  if (pack(spec.recipe.needs).size() > limits::needs_bytes) {
    return fmt::format("labels and paths may take {} together", format_size(limits::needs_bytes));
  }
  if (pack(spec.recipe).size() + pack(spec.output_paths).size() > limits::recipe_bytes) {
    return fmt::format("the command and its environment may take {} together; put long input in a file",
                       format_size(limits::recipe_bytes));
  }
  return {};
}

}  // namespace

std::string objection_to(const JobSpec& spec) {
  const std::vector<Bytes>& command = spec.recipe.command;
  if (command.empty() || command.front().empty()) return "no program to run; give one after --";
  if (spec.numbers.size() == 0) return "the job has no tasks";
  if (spec.recipe.needs.requirements.cpus == 0) return "a task needs at least one cpu";
  const auto has_line = [](const Bytes& text) { return mentions(text, line_placeholder); };
  if (!spec.has_lines && (std::ranges::any_of(command, has_line) || has_line(spec.output_paths.out) ||
                          has_line(spec.output_paths.err))) {
    return "%{line} has no value; add --each-line FILE";
  }
  for (const std::string& path : {spec.output_paths.out, spec.output_paths.err}) {
    if (path.empty() || spec.numbers.size() == 1 || mentions(path, task_placeholder)) continue;
    if (!has_line(path)) {
      return fmt::format(
          "every task would overwrite {}; put %{{task}} in the name, or read them all in order "
          "with `souk logs`",
          path);
    }
    if (spec.repeated_line) {
      return fmt::format(
          "the line '{}' comes twice, so one task would overwrite the other's {}; drop the "
          "repeats, or put %{{task}} in the name",
          *spec.repeated_line, path);
    }
  }
  return objection_to_size(spec);
}

Bytes fill_in(std::string_view text, std::uint64_t number, std::string_view line) {
  Bytes filled;
  for (std::size_t mark = text.find('%'); mark != std::string_view::npos; mark = text.find('%')) {
    filled += text.substr(0, mark);
    text.remove_prefix(mark);
    if (text.starts_with(task_placeholder)) {
      filled += std::to_string(number);
      text.remove_prefix(task_placeholder.size());
    } else if (text.starts_with(line_placeholder)) {
      filled += line;
      text.remove_prefix(line_placeholder.size());
    } else {
      filled += '%';
      text.remove_prefix(1);
    }
  }
  return filled += text;
}

}  // namespace souk
