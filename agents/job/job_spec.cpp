#include "agents/job/job_spec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/job/limits.hpp"
#include "agents/job/shell_script.hpp"
#include "agents/protocol/guest_protocol.hpp"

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
  if (spec.after.size() > limits::jobs_awaited)
    return fmt::format("a job may wait for {} others", limits::jobs_awaited);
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

std::string objection_to_placeholders(std::string_view text, const JobSpec& spec) {
  const std::vector<std::string>& columns = spec.recipe.columns;
  for (const std::string_view name : placeholders_in(text)) {
    if (name == "line" && !spec.has_lines) return "%{line} has no value; add --each-line FILE";
    if (columns.empty() || TaskValues(0, "", columns).find(name)) continue;
    return fmt::format("there is no column {0}, only {1}; for the text %{{{0}}} itself, write %{{%}}{{{0}}}",
                       name, fmt::join(columns, ", "));
  }
  return {};
}

std::string objection_to_placeholders(const JobSpec& spec) {
  for (const Bytes& text : templates_of(spec)) {
    if (std::string objection = objection_to_placeholders(text, spec); !objection.empty()) return objection;
  }
  return {};
}

std::string objection_to_agent(const Recipe& recipe) {
  if (!runs_agent(recipe)) return {};
  if (recipe.inputs.empty() || !recipe.limits.checkpoints) return "--agent is an option; put it before --";
  if (recipe.needs.requirements.gpus > 0)
    return "the tasks of an agent share their processes, so they take no --gpus";
  const auto varies = [](const Bytes& input) { return !placeholders_in(input).empty(); };
  if (std::ranges::none_of(recipe.inputs, varies)) return {};
  return "the tasks of an agent share their inputs, so those take no placeholders; stage in the files of "
         "all, "
         "and name each task's own in its arguments";
}

std::string objection_to_log_path(const std::string& path, const JobSpec& spec) {
  if (path.empty() || spec.numbers.size() == 1 || mentions(path, task_placeholder)) return {};
  // Whether rows give different names is for the client to see, which has them all at hand.
  if (!spec.recipe.columns.empty() && !placeholders_in(path).empty()) return {};
  if (!mentions(path, line_placeholder)) {
    return fmt::format(
        "every task would overwrite {}; put %{{task}} in the name, or read them all in order "
        "with `souk logs`",
        path);
  }
  if (!spec.repeated_line) return {};
  return fmt::format(
      "the line '{}' comes twice, so one task would overwrite the other's {}; drop the "
      "repeats, or put %{{task}} in the name",
      *spec.repeated_line, path);
}

}  // namespace

std::vector<Bytes> templates_of(const JobSpec& spec) {
  std::vector<Bytes> texts{spec.output_paths.out, spec.output_paths.err};
  for (const auto* more : {&spec.recipe.command, &spec.recipe.inputs, &spec.recipe.outputs})
    texts.insert(texts.end(), more->begin(), more->end());
  return texts;
}

namespace {

/// Each may grow to the length of a line.
constexpr std::size_t most_placeholders = 1000;
std::string objection_to_text(const JobSpec& spec) {
  const Recipe& recipe = spec.recipe;
  const std::vector<Bytes> places{spec.directory.path, recipe.needs.directory.value_or(spec.directory).path,
                                  spec.output_paths.out, spec.output_paths.err};
  std::size_t values = 0;
  for (const auto* texts : {&recipe.command, &recipe.inputs, &recipe.outputs, &recipe.needs.paths, &places}) {
    for (const Bytes& text : *texts) {
      if (text.find('\0') != Bytes::npos) return "an argument or a path has a zero byte";
      values += spec.has_lines ? placeholders_in(text).size() : 0;
    }
  }
  return values > most_placeholders ? fmt::format("a sweep may have {} placeholders", most_placeholders) : "";
}

}  // namespace

std::string objection_to(const JobSpec& spec) {
  const Recipe& recipe = spec.recipe;
  if (recipe.command.empty() || recipe.command.front().empty()) return "no program to run; give one after --";
  if (spec.numbers.size() == 0) return "the job has no tasks";
  if (recipe.needs.requirements.cpus == 0) return "a task needs at least one cpu";
  if (spec.max_running == 0U) return "at least one task must be allowed to run";
  if (spec.bid && (spec.budget || spec.deadline))
    return "a job with --budget or --deadline chooses its own bids; leave out --bid";
  if (!recipe.columns.empty() && !spec.has_lines) return "the job has columns but no rows";
  if (recipe.runs_in_place() && !(recipe.inputs.empty() && recipe.outputs.empty()))
    return "a task that stages files cannot run in place";
  for (const std::string& objection :
       {objection_to_size(spec), objection_to_text(spec), objection_to_agent(recipe),
        objection_to_placeholders(spec), objection_to_log_path(spec.output_paths.out, spec),
        objection_to_log_path(spec.output_paths.err, spec)}) {
    if (!objection.empty()) return objection;
  }
  return {};
}

FilledTask fill_task(const Recipe& recipe, std::uint64_t number, std::string_view line) {
  const TaskValues values(number, line, recipe.columns);
  FilledTask task;
  for (const Bytes& word : recipe.command) {
    const bool is_script = recipe.is_script && &word == &recipe.command.back();
    task.command.push_back(is_script ? fill_in_script(word, values) : values.fill_in(word));
  }
  for (const Bytes& pattern : recipe.inputs) task.inputs.push_back(values.fill_in_pattern(pattern));
  for (const Bytes& pattern : recipe.outputs) task.outputs.push_back(values.fill_in_pattern(pattern));
  return task;
}

}  // namespace souk
