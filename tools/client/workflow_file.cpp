#include "tools/client/workflow_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <unordered_map>

#include "agents/booking/names.hpp"
#include "agents/job/limits.hpp"
#include "platform/core/error.hpp"
#include "tools/client/agent_job.hpp"
#include "tools/client/negotiation.hpp"
#include "tools/client/own_bookings.hpp"
#include "tools/client/toml_text.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

constexpr std::size_t most_bookings = 16;

/// These mean something only for a job as a whole.
bool is_job_wide(std::string_view option) {
  return option == "bid" || option == "budget" || option == "deadline" || option == "after";
}

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t index = 1; index < row.size(); ++index) {
      const std::size_t replaced = diagonal + (letter == other[index - 1] ? 0 : 1);
      diagonal = std::exchange(row[index], std::min({replaced, row[index] + 1, row[index - 1] + 1}));
    }
  }
  return row.back();
}

/// The end of a sentence about a word that is not among the keys of `known`.
std::string suggestion(std::string_view word, const auto& known, std::string_view otherwise) {
  std::pair<std::size_t, std::string_view> best(std::min<std::size_t>(word.size() / 3 + 2, 4), "");
  for (const auto& entry : known) {
    const std::string_view name = entry.first;
    if (word.size() > limits::name_bytes) break;
    const bool is_cut =
        std::min(word.size(), name.size()) > 2 && (word.starts_with(name) || name.starts_with(word));
    best = std::min(best, {std::min(edit_distance(word, name), is_cut ? 2 : word.size()), name});
  }
  return best.second.empty() ? std::string(otherwise) : fmt::format("did you mean {}?", best.second);
}

using Keys = std::map<std::string, Option, std::less<>>;

Keys keys_for(bool is_task) {
  std::vector<std::vector<Option>> groups{job_options(), file_options()};
  groups.push_back({after_option(), {"keep"}});
  if (is_task) {
    groups.push_back(task_set_options());
    groups.push_back({{"command", "WORD", "", true},
                      {"shell", "SCRIPT"},
                      {"agent", "WORD", "", true},
                      {"needs", "NAME", "", true}});
  }
  Keys keys;
  for (const std::vector<Option>& group : groups) {
    for (const Option& option : group) keys[option.name] = option;
  }
  keys["inputs"] = keys["stage-in"];
  keys["outputs"] = keys["stage-out"];
  return keys;
}

/// The top of the file, one [[task]] or one [[reserve]].
struct Section {
  std::string origin;
  Arguments arguments;
  /// Flags that it sets to false.
  std::vector<std::string> withdrawn;
  /// FILE:LINE for each option.
  std::map<std::string, std::string> origins;
  /// The [[reserve]] that it names.
  std::string own_booking;

  const std::string& origin_of(const std::string& option) const {
    return origins.contains(option) ? origins.at(option) : origin;
  }
  [[noreturn]] void reject(const std::string& option, std::string_view reason) const {
    throw Error(Fault::input, fmt::format("{}: {}", origin_of(option), reason));
  }

  /// An error about an option starts with its name, which leads to its line.
  void blame(const std::function<void()>& action) const try { action(); } catch (const Error& error) {
    const std::string_view reason = error.what();
    const std::string option(reason.starts_with("--") ? reason.substr(2, reason.find(' ') - 2) : "");
    reject(option, origins.contains(option) ? reason.substr(2) : reason);
  }
};

std::vector<std::string> values_of(const Option& option, const toml::node& value, const std::string& what) {
  const bool is_list = value.is_array() && (option.repeats || option.name == "array");
  const bool is_mapping = value.is_table() && (option.name == "env" || option.name == "require");
  if (option.name == "command" && !is_list) {
    throw Error(Fault::input, what + R"( needs a list of words, such as ["ls", "-l"]; for a line that a )"
                                     "shell should read, use the key shell");
  }
  std::vector<std::string> values;
  if (is_list) {
    for (const toml::node& element : *value.as_array()) values.push_back(text_of(element, what));
  } else if (is_mapping) {
    for (const auto& [name, text] : *value.as_table())
      values.push_back(fmt::format("{}={}", name.str(), text_of(text, what)));
  } else {
    values.push_back(text_of(value, what));
  }
  if (option.name == "array") return {fmt::to_string(fmt::join(values, ","))};
  // As text it would pass for a duration.
  if ((option.name == "deadline" || option.name == "start") && value.is_time()) values.front().resize(5);
  return values;
}

void read_key(const std::string& file, const toml::key& key, const toml::node& value, bool is_task,
              Section& section) {
  static const Keys top_keys = keys_for(false);
  static const Keys task_keys = keys_for(true);
  const Keys& keys = is_task ? task_keys : top_keys;
  const std::string name = option_name(key.str());
  const std::string origin = fmt::format("{}:{}", file, key.source().begin.line);
  const std::string what = fmt::format("{}: {}", origin, key.str());
  const auto known = keys.find(name);
  if (known == keys.end() && task_keys.contains(name))
    throw Error(Fault::input, what + " belongs to a task; put it below a line [[task]]");
  if (known == keys.end()) {
    const std::string hint =
        name == "tasks" ? "write [[task]]" : suggestion(name, keys, "see `souk submit --help`");
    throw Error(Fault::input, fmt::format("{}: there is no key {}; {}", origin, key.str(), hint));
  }
  if (is_task && is_job_wide(name)) {
    throw Error(Fault::input, fmt::format("{} is for the whole job; put it above the first [[task]]{}", what,
                                          name == "after" ? ", or use needs to wait for a task" : ""));
  }
  const Option& option = known->second;
  if (!section.origins.emplace(option.name, origin).second)
    throw Error(Fault::input, what + " is given twice, in two spellings; keep one");
  const std::vector<std::string> values = values_of(option, value, what);
  if (option.value.empty() && option_name(values.front()) == "false")
    return section.withdrawn.push_back(option.name);
  if (option.value.empty() && option_name(values.front()) != "true")
    throw Error(Fault::input, what + " needs true or false");
  section.arguments.options[option.name] = values;
}

Section read_booking(const std::string& file, const toml::table& table) {
  Keys keys{{"name", {"name", "NAME"}}};
  for (const Option& option : slot_options()) keys[option.name] = option;
  Section section{.origin = fmt::format("{}:{}", file, table.source().begin.line)};
  for (const auto& [key, value] : table) {
    const std::string name = option_name(key.str());
    const std::string& origin = section.origins[name] = fmt::format("{}:{}", file, key.source().begin.line);
    if (!keys.contains(name)) {
      section.reject(
          name,
          fmt::format(
              "a [[reserve]] has no key {}; {}", key.str(),
              suggestion(name, keys, "it has name, cpus, start and for, and takes the rest from its tasks")));
    }
    section.arguments.options[name] =
        values_of(keys.at(name), value, fmt::format("{}: {}", origin, key.str()));
  }
  if (!section.arguments.has("name") || !section.arguments.has("start") || !section.arguments.has("for"))
    section.reject(
        "", R"(a [[reserve]] needs name, start and for, as in name = "night", start = "18:00", for = "2h")");
  return section;
}

/// By name.
using Bookings = std::map<std::string, Section>;

Bookings read_bookings(const std::string& file, const toml::node& value) {
  if (!value.is_array_of_tables()) {
    throw Error(Fault::input, fmt::format("{}:{}: start each booking with [[reserve]], in double brackets",
                                          file, value.source().begin.line));
  }
  Bookings bookings;
  for (const toml::node& table : *value.as_array()) {
    const Section section = read_booking(file, *table.as_table());
    const std::string name = *section.arguments.value("name");
    if (name.empty() || name.size() > limits::name_bytes || name == "none" || booking_number(name))
      section.reject("name", "that cannot name a [[reserve]]; give a short word that is not an id, nor none");
    if (!bookings.emplace(name, section).second)
      section.reject("name", fmt::format("another [[reserve]] is named {} too; rename one of them", name));
    if (bookings.size() > most_bookings)
      section.reject("", fmt::format("a workflow may make {} bookings; let tasks share them", most_bookings));
  }
  return bookings;
}

/// Takes the names of the file's own bookings out of the options, where only ids can stand.
void set_own_bookings_apart(std::vector<Section>& sections, const Bookings& bookings) {
  for (Section& section : sections) {
    const std::string name = section.arguments.value("reservation").value_or("none");
    if (bookings.contains(name)) {
      section.own_booking = name;
      section.arguments.options.erase("reservation");
    } else if (name != "none" && !booking_number(name)) {
      section.reject("reservation",
                     fmt::format("there is no [[reserve]] named {}; {}", name,
                                 suggestion(name, bookings, "add one, or give an id from `souk reserve`")));
    }
  }
  for (const auto& [name, booking] : bookings) {
    if (std::ranges::count(sections, name, &Section::own_booking) == 0)
      booking.reject("", fmt::format(R"(no task uses this booking; give one reservation = "{}")", name));
  }
}

/// Leaves out those that the command line or the tasks have overridden everywhere.
void add_bookings(const Bookings& bookings, JobDraft& draft) {
  const std::vector<Step>& steps = draft.job.workflow->steps;
  for (const auto& entry : bookings) {
    const BookingDraft booking{entry.first, entry.second.origin, entry.second.arguments};
    const auto uses_it = [&](const Step& step) { return step.spec.recipe.needs.reservation == booking.name; };
    if (std::ranges::any_of(steps, uses_it)) {
      entry.second.blame([&] { order_for(booking, steps); });
      draft.bookings.push_back(booking);
    } else if (std::string& name = draft.job.spec.recipe.needs.reservation; name == booking.name) {
      name.clear();
    }
  }
}

/// The first is the top of the file.
std::vector<Section> read_sections(const std::string& file, std::string_view content, Bookings& bookings) {
  std::vector<Section> sections{{.origin = file}};
  for (const auto& [key, value] : parse_toml(file, content)) {
    if (option_name(key.str()) == "reserve") {
      bookings = read_bookings(file, value);
      continue;
    }
    if (option_name(key.str()) != "task") {
      read_key(file, key, value, false, sections.front());
      continue;
    }
    if (!value.is_array_of_tables()) {
      throw Error(Fault::input, fmt::format("{}:{}: start each task with [[task]], in double brackets", file,
                                            key.source().begin.line));
    }
    for (const toml::node& task : *value.as_array()) {
      sections.push_back({.origin = fmt::format("{}:{}", file, task.source().begin.line)});
      for (const auto& [name, setting] : *task.as_table())
        read_key(file, name, setting, true, sections.back());
    }
  }
  if (sections.size() == 1)
    throw Error(Fault::input, file + " has no tasks; start each with a line [[task]]");
  set_own_bookings_apart(sections, bookings);
  return sections;
}

/// Applies options to a step, whose environment holds only what differs from the job's.
void apply_to_step(const Arguments& arguments, const JobSpec& job, Step& step) {
  std::vector<Bytes>& environment = step.spec.recipe.environment;
  if (arguments.has("env") || arguments.has("env-all")) environment = recipe_of(step, job).environment;
  apply_job_options(arguments, step.spec);
  const std::vector<Bytes>& shared = job.recipe.environment;
  std::erase_if(environment, [&](const Bytes& entry) { return std::ranges::count(shared, entry) > 0; });
}

/// What each step starts from.
JobSpec defaults_from(JobSpec job) {
  job.recipe.environment.clear();
  return {.recipe = std::move(job.recipe),
          .numbers = job.numbers,
          .retries = job.retries,
          .directory = job.directory,
          .output_paths = job.output_paths};
}

void set_command(const Section& task, Recipe& recipe) {
  recipe.is_script = task.arguments.has("shell");
  if (recipe.is_script && task.arguments.has("command"))
    task.reject("shell", "give command or shell, not both");
  const bool is_agent = task.arguments.has("agent");
  if (is_agent && (recipe.is_script || task.arguments.has("command")))
    task.reject("agent",
                R"(an agent has no command or shell; write agent = ["LIBRARY.so", "ARGUMENT", ...])");
  if (is_agent) allow_checkpoints(recipe.limits);
  recipe.command = task.arguments.values(is_agent ? "agent" : "command");
  if (recipe.is_script) recipe.command = {"/bin/sh", "-c", *task.arguments.value("shell")};
  if (recipe.command.empty() || recipe.command.front().empty())
    task.reject("command",
                R"(the task has nothing to run; give it command = ["PROGRAM", ...] or shell = "...")");
}

/// Where objection_to found an unknown placeholder, if that is what it objects to.
std::string option_with_placeholder(const Section& task, std::string_view objection) {
  for (const auto& [option, values] : task.arguments.options) {
    for (const std::string& value : values) {
      for (const std::string_view name : placeholders_in(value)) {
        if (name != "task" && objection.find(fmt::format("%{{{}}}", name)) != std::string::npos)
          return option;
      }
    }
  }
  return {};
}

StepDraft draft_step(const Section& task, const JobSpec& job, const JobSpec& defaults, bool keeps,
                     const Remark& remark) {
  StepDraft draft{.step = {.name = task.arguments.value("name").value_or(""), .spec = defaults},
                  .origin = task.origin,
                  .inputs_origin = task.origin_of("stage-in"),
                  .outputs_origin = task.origin_of("stage-out")};
  Step& step = draft.step;
  if (step.name.empty()) task.reject("name", R"(the task has no name; give it name = "...")");
  const auto withdraws = [&](const char* flag) { return std::ranges::count(task.withdrawn, flag) > 0; };
  step.keep = task.arguments.has("keep") || (keeps && !withdraws("keep"));
  Recipe& recipe = step.spec.recipe;
  if (withdraws("scratch")) recipe.needs.directory = job.directory;
  if (withdraws("checkpoint")) {
    recipe.limits.checkpoints = false;
    recipe.limits.checkpoint_every = ProcessLimits().checkpoint_every;
  }
  if (!task.own_booking.empty()) recipe.needs.reservation = task.own_booking;
  set_command(task, recipe);
  task.blame([&] {
    apply_to_step(task.arguments, job, step);
    if (task.arguments.has("agent")) make_agent(recipe);
    draft.lines = apply_task_set(task.arguments, step.spec, remark);
  });
  if (const std::string objection = objection_to(step.spec); !objection.empty())
    task.reject(option_with_placeholder(task, objection), objection);
  step.spec.name.clear();
  return draft;
}

void require_one_agent_at_most(std::span<const Section> tasks) {
  bool has_agent = false;
  for (const Section& task : tasks) {
    if (task.arguments.has("agent") && std::exchange(has_agent, true))
      task.reject("agent", second_agent_step);
  }
}

void resolve_needs(std::span<const Section> tasks, std::vector<StepDraft>& drafts) {
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t position = 0; position < drafts.size(); ++position) {
    const auto [entry, is_new] = positions.emplace(drafts[position].step.name, position);
    if (is_new) continue;
    tasks[position].reject("name", fmt::format("the task at {} is named {} too; rename one of them",
                                               drafts[entry->second].origin, entry->first));
  }
  for (std::size_t position = 0; position < drafts.size(); ++position) {
    for (const std::string& name : tasks[position].arguments.values("needs")) {
      const auto needed = positions.find(name);
      if (needed == positions.end()) {
        tasks[position].reject("needs", fmt::format("there is no task named {}; {}", name,
                                                    suggestion(name, positions, "add it, or leave it out")));
      }
      drafts[position].step.needs.insert(needed->second);
    }
  }
}

}  // namespace

bool names_workflow(const Arguments& arguments) {
  return !arguments.has("agent") && !arguments.operands.empty() &&
         option_name(arguments.operands.front()).ends_with(".toml");
}

JobDraft describe_workflow(const std::string& file, std::string_view content, const Arguments& arguments,
                           const Remark& remark) {
  for (const Option& option : task_set_options()) {
    if (arguments.has(option.name))
      throw Error(Fault::input, fmt::format("--{} does not go with a workflow; make it a key of a task in {}",
                                            option.name, file));
  }
  Bookings bookings;
  const std::vector<Section> sections = read_sections(file, content, bookings);
  const Section& top = sections.front();
  JobSpec job = new_job({file});
  job.name = std::filesystem::path(job.name).stem();
  top.blame([&] { apply_job_options(top.arguments, job); });
  if (!top.own_booking.empty()) job.recipe.needs.reservation = top.own_booking;
  apply_job_options(arguments, job);
  const JobSpec defaults = defaults_from(job);
  // Files are each step's own business.
  job.recipe.inputs = job.recipe.outputs = {};
  job.output_paths = {};
  top.blame([&] { require_sound(job); });
  const std::span tasks(sections.begin() + 1, sections.end());
  std::vector<StepDraft> drafts;
  drafts.reserve(tasks.size());
  for (const Section& task : tasks)
    drafts.push_back(draft_step(task, job, defaults, top.arguments.has("keep"), remark));
  resolve_needs(tasks, drafts);
  require_one_agent_at_most(tasks);
  if (std::ranges::none_of(drafts, [](const StepDraft& one) { return one.step.spec.recipe.runs_in_place(); }))
    job.recipe.needs.directory.reset();
  JobDraft draft = link_steps(std::move(job), std::move(drafts));
  draft.after = (arguments.has("after") ? arguments : top.arguments).values("after");
  add_bookings(bookings, draft);
  return draft;
}

JobDraft describe_workflow(const Arguments& arguments, const Remark& remark) {
  const std::string& file = arguments.operands.front();
  if (arguments.operands.size() > 1) {
    throw Error(Fault::input, fmt::format("did not expect '{}' after {}; options go before it",
                                          arguments.operands[1], file));
  }
  return describe_workflow(file, read_user_file(file, limits::workflow_file_bytes), arguments, remark);
}

JobDraft draft_job(const Arguments& arguments, const Remark& remark) {
  return names_workflow(arguments) ? describe_workflow(arguments, remark) : describe_job(arguments, remark);
}

void apply_to_workflow(const Arguments& arguments, JobSpec& job, std::vector<Step>& steps) {
  Arguments for_job = arguments;
  Arguments for_steps = arguments;
  std::erase_if(for_job.options, [](const auto& entry) { return entry.first.starts_with("std"); });
  std::erase_if(for_steps.options, [](const auto& entry) {
    return is_job_wide(entry.first) || entry.first == "name" || entry.first == "max-running";
  });
  apply_job_options(for_job, job);
  for (Step& step : steps) apply_to_step(for_steps, job, step);
  if (const std::string objection = objection_to(steps, job); !objection.empty())
    throw Error(Fault::input, objection);
}

}  // namespace souk
