#include "tools/client/job_options.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>
#include <utility>

#include "agents/booking/names.hpp"
#include "agents/job/limits.hpp"
#include "agents/protocol/guest_protocol.hpp"
#include "platform/content/pattern.hpp"
#include "platform/files/directory_identity.hpp"
#include "tools/client/agent_job.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/table_file.hpp"
#include "tools/client/user_files.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

/// Time to save a checkpoint, where stopping an ordinary task gets the default of ProcessLimits.
constexpr Duration checkpoint_grace = 60s;

constexpr std::size_t quoted_line_bytes = 200;

void apply_environment(const Arguments& arguments, Recipe& recipe) {
  if (!arguments.has("env") && !arguments.has("env-all")) return;
  const Environment own = own_environment();
  Environment environment = parse_environment(recipe.environment);
  for (const std::string& path : paths_needed_by(environment)) std::erase(recipe.needs.paths, path);
  for (const auto& [name, value] : own) {
    if (arguments.has("env-all") && !is_reserved(name)) environment[name] = value;
  }
  for (const std::string& entry : arguments.values("env")) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name.empty())
      throw Error(Fault::input, fmt::format("--env needs NAME or NAME=VALUE, not '{}'", entry));
    if (is_reserved(name))
      throw Error(Fault::input, fmt::format("--env cannot set {}, which Souk sets itself", name));
    if (name == entry && !own.contains(name)) {
      throw Error(Fault::input,
                  fmt::format("--env {0}: no such variable is exported here; use --env {0}=VALUE", name));
    }
    environment[name] = name == entry ? own.at(name) : entry.substr(name.size() + 1);
  }
  recipe.environment = assignments_of(environment);
  for (std::string& path : paths_needed_by(environment)) recipe.needs.paths.push_back(std::move(path));
}

void apply_needs(const Arguments& arguments, Needs& needs) {
  Requirements& task = needs.requirements;
  if (const auto text = arguments.value("cpus")) task.cpus = parse_count("--cpus", *text, 1, 1'000'000);
  if (const auto text = arguments.value("gpus")) task.gpus = parse_count("--gpus", *text, 0, 1000);
  if (const auto text = arguments.value("mem")) task.memory = parse_size("--mem", *text);
  if (const auto text = arguments.value("reservation")) {
    if (text != "none" && !booking_number(*text))
      throw Error(Fault::input,
                  fmt::format("--reservation needs an id from `souk reserve`, not '{}'", *text));
    needs.reservation = text == "none" ? "" : *text;
  }
  Labels labels;
  for (const std::string& text : arguments.values("require")) {
    const auto [key, value] = parse_label("--require", text);
    if (labels.emplace(key, value).first->second != value) {
      throw Error(Fault::input,
                  fmt::format("--require asks for two values of {}, and a node has only one", key));
    }
    task.labels[key] = value;
  }
  for (const std::string& path : arguments.values("needs-path")) {
    if (path.empty()) throw Error(Fault::input, "--needs-path needs a path");
    needs.paths.push_back(fs::absolute(path));
  }
}

void apply_files(const Arguments& arguments, Recipe& recipe) {
  for (const auto& [option, patterns] :
       {std::pair("stage-in", &recipe.inputs), {"stage-out", &recipe.outputs}}) {
    for (const std::string& pattern : arguments.values(option)) {
      if (pattern.empty()) throw Error(Fault::input, fmt::format("--{} needs a path", option));
      patterns->push_back(pattern);
    }
  }
  if (arguments.has("scratch") || !recipe.inputs.empty() || !recipe.outputs.empty())
    recipe.needs.directory.reset();
}

void apply_limits(const Arguments& arguments, Recipe& recipe) {
  ProcessLimits& limits = recipe.limits;
  limits.memory = recipe.needs.requirements.memory;
  if (const auto text = arguments.value("time-limit"))
    limits.time = parse_positive_duration("--time-limit", *text);
  if (const auto text = arguments.value("checkpoint-every"))
    limits.checkpoint_every = parse_positive_duration("--checkpoint-every", *text);
  if (arguments.has("checkpoint") || arguments.has("checkpoint-every")) allow_checkpoints(limits);
  if (const auto text = arguments.value("grace")) limits.grace = parse_duration("--grace", *text);
}

/// A bid replaces an earlier budget and deadline, and they replace it.
void apply_money(const Arguments& arguments, JobSpec& spec) {
  if (arguments.has("budget") || arguments.has("deadline")) spec.bid.reset();
  if (const auto text = arguments.value("bid")) {
    spec.bid = parse_rate("--bid", *text);
    spec.budget.reset();
    spec.deadline.reset();
  }
  if (const auto text = arguments.value("budget")) spec.budget = parse_credits("--budget", *text);
  if (const auto text = arguments.value("deadline"))
    spec.deadline = parse_time("--deadline", *text, HostClock().wall());
}

void apply_output(const Arguments& arguments, const std::string& option, Stream stream, JobSpec& spec) {
  const std::optional<std::string> path = arguments.value(option);
  if (!path) return;
  spec.recipe.discard[stream] = path == "/dev/null";
  spec.output_paths[stream] = spec.recipe.discard[stream] ? "" : *path;
  const fs::file_status status = fs::status(fs::path(spec.directory.path) / *path);
  const bool is_stream = path == "-" || path->starts_with("/dev/std") || path->starts_with("/dev/fd/");
  if (!spec.recipe.discard[stream] &&
      (is_stream || path->ends_with('/') || (fs::exists(status) && !fs::is_regular_file(status)))) {
    throw Error(
        Fault::input,
        fmt::format("--{} needs the name of a file, such as out/%{{task}}.txt, not '{}'", option, *path));
  }
}

Option agent_option() {
  return {"agent", "LIBRARY.so", "Run the agent in this library, with the words after -- as its arguments"};
}

std::vector<std::string> names_in_placeholders(const JobSpec& spec) {
  std::vector<std::string> names;
  for (const Bytes& text : templates_of(spec)) {
    for (const std::string_view name : placeholders_in(text)) names.emplace_back(name);
  }
  return names;
}

Lines read_tasks(const std::string& option, const std::string& path, JobSpec& spec, const Remark& remark) {
  const std::string file = path == "-" ? "standard input" : path;
  const Bytes content = read_user_file(path, limits::all_lines_bytes - 1);
  if (option == "each-line") {
    Lines lines = split_lines(file, content);
    if (lines.text.find(" \n") != Bytes::npos)
      remark(fmt::format("some lines of {} end in a space, which their tasks will get too", file));
    return lines;
  }
  ParameterTable table = parse_table(file, content, names_in_placeholders(spec));
  for (const std::string& sentence : table.remarks) remark(sentence);
  spec.recipe.columns = std::move(table.columns);
  return std::move(table.rows);
}

}  // namespace

std::vector<Option> task_set_options() {
  return {{"array", "RANGES", "One task for each number, as in 1-1000, 0-90:10 or 1,5,9-12"},
          {"each-line", "FILE", "One task for each line that is not blank; - is standard input"},
          {"each-row", "FILE.csv", "One task for each row; %{NAME} is its value in the column NAME"}};
}

std::vector<Option> file_options() {
  return {{"stage-in", "PATH", "Copy this file, directory or glob to each task; implies --scratch", true},
          {"stage-out", "PATH", "Bring this back from each task, to the same path here; implies --scratch",
           true}};
}

Option after_option() { return {"after", "JOB", "Start only once that job has succeeded", true}; }

std::vector<Option> job_options() {
  return {{"name", "NAME", "A name for listings (default: the program's)"},
          {"cpus", "N", "Cores for each task (default 1)"},
          {"mem", "SIZE", "Memory for each task, such as 4G; a task that passes it is killed"},
          {"gpus", "N", "GPUs for each task alone, named in its $CUDA_VISIBLE_DEVICES (default 0)"},
          {"require", "KEY=VALUE", "Run only on nodes with this label; name=NODE picks one", true},
          {"needs-path", "PATH", "Run only on nodes that have this path", true},
          {"scratch", "", "Run in a private, empty directory on any node, and not in this one"},
          {"env", "NAME[=VALUE]", "Pass this variable, or set it", true},
          {"env-all", "", "Pass the whole environment"},
          {"stdout", "PATH", "Also write each task's output to this file, as in out/%{task}.txt"},
          {"stderr", "PATH", "The same for its errors"},
          {"time-limit", "D", "Stop a task after it has run this long, such as 90s or 1h30m"},
          {"retries", "N", "Run a failed task again, up to N times; lost nodes use none"},
          {"checkpoint", "", "The task saves to $SOUK_CHECKPOINT on SIGTERM and exits 85, so it can move"},
          {"checkpoint-every", "D", "Also take a checkpoint this often, in case its node is lost"},
          {"grace", "D", "From SIGTERM to SIGKILL (default 5s; 60s with --checkpoint)"},
          {"bid", "RATE", "Credits an hour for the whole job; a node's cores go in proportion to bids"},
          {"budget", "CREDITS", "Finish as soon as this sum allows; the job never spends more"},
          {"deadline", "TIME", "Finish by then at the least cost: 2h from now, 18:00 or 2030-06-01T18:00"},
          {"reservation", "ID", "Run on the cores that `souk reserve` has booked, from their start"},
          {"max-running", "N", "Run at most this many tasks at once"}};
}

std::vector<Option> submission_options() {
  std::vector<Option> options;
  for (const std::vector<Option>& group :
       {task_set_options(), file_options(), job_options(), {after_option(), agent_option()}})
    options.insert(options.end(), group.begin(), group.end());
  return options;
}

void apply_job_options(const Arguments& arguments, JobSpec& spec) {
  spec.name = arguments.value("name").value_or(spec.name);
  if (const auto text = arguments.value("retries"))
    spec.retries = parse_count("--retries", *text, 0, 1'000'000);
  if (const auto text = arguments.value("max-running"))
    spec.max_running = parse_count("--max-running", *text, 1, limits::tasks_in_job);
  apply_money(arguments, spec);
  apply_needs(arguments, spec.recipe.needs);
  apply_files(arguments, spec.recipe);
  apply_environment(arguments, spec.recipe);
  apply_limits(arguments, spec.recipe);
  apply_output(arguments, "stdout", Stream::out, spec);
  apply_output(arguments, "stderr", Stream::err, spec);
}

void allow_checkpoints(ProcessLimits& limits) {
  if (!std::exchange(limits.checkpoints, true)) limits.grace = checkpoint_grace;
}

void require_sound(const JobSpec& spec) {
  if (const std::string objection = objection_to(spec); !objection.empty())
    throw Error(Fault::input, objection);
}

JobSpec new_job(std::vector<Bytes> command) {
  std::error_code failure;
  const std::optional<DirectoryIdentity> here = identify_directory(fs::current_path(failure));
  if (failure || !here)
    throw Error(Fault::input, "the current directory is gone or cannot be entered; change to another");
  JobSpec spec{.name = fs::path(command.front()).filename().string().substr(0, limits::name_bytes),
               .recipe = {.command = std::move(command), .needs = {.directory = here}, .umask = umask(077)},
               .numbers = TaskNumbers::from_one_to(1),
               .directory = *here};
  umask(spec.recipe.umask);
  const Environment environment = travelling_environment();
  spec.recipe.environment = assignments_of(environment);
  spec.recipe.needs.paths = paths_needed_by(environment);
  return spec;
}

Bytes apply_task_set(const Arguments& arguments, JobSpec& spec, const Remark& remark) {
  std::string chosen;
  for (const char* option : {"array", "each-line", "each-row"}) {
    if (!arguments.has(option)) continue;
    if (!chosen.empty())
      throw Error(Fault::input, fmt::format("give --{} or --{}, not both", chosen, option));
    chosen = option;
  }
  if (chosen == "array") spec.numbers = parse_array("--array", *arguments.value(chosen));
  if (!chosen.starts_with("each")) return {};
  Lines lines = read_tasks(chosen, *arguments.value(chosen), spec, remark);
  spec.has_lines = true;
  spec.numbers = TaskNumbers::from_one_to(lines.count);
  if (const auto line = find_repeated_line(lines)) spec.repeated_line = line->substr(0, quoted_line_bytes);
  return std::move(lines.text);
}

JobDraft describe_job(const Arguments& arguments, const Remark& remark) {
  const std::optional<std::string> library = arguments.value("agent");
  std::vector<Bytes> command = arguments.operands;
  if (library) command.insert(command.begin(), *library);
  Submit job{new_job(std::move(command))};
  if (library) {
    job.spec.name = fs::path(job.spec.name).stem();
    allow_checkpoints(job.spec.recipe.limits);
  }
  apply_job_options(arguments, job.spec);
  if (library) make_agent(job.spec.recipe);
  job.lines = apply_task_set(arguments, job.spec, remark);
  require_sound(job.spec);
  JobDraft draft = check_files(std::move(job));
  draft.after = arguments.values("after");
  return draft;
}

JobSpec describe_probe(Arguments arguments) {
  arguments.operands = {"true"};
  return describe_job(arguments).job.spec;
}

bool program_is_here(const JobSpec& spec) {
  const std::string& program = spec.recipe.command.front();
  const auto runs = [](const fs::path& path) {
    return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
  };
  if (runs_agent(spec.recipe) || program.find("%{") != std::string::npos) return true;
  const auto brings_it = [&](const Bytes& input) {
    return !placeholders_in(input).empty() || Pattern(workspace_name(input)).matches(program);
  };
  if (program.find('/') != std::string::npos && std::ranges::any_of(spec.recipe.inputs, brings_it))
    return true;
  if (program.find('/') != std::string::npos)
    return runs(program) && (program.starts_with('/') || spec.recipe.runs_in_place());
  const Environment environment = parse_environment(spec.recipe.environment);
  std::istringstream path(environment.contains("PATH") ? environment.at("PATH") : "/bin:/usr/bin");
  for (std::string directory; std::getline(path, directory, ':');) {
    if (runs(fs::path(directory) / program)) return true;
  }
  return false;
}

}  // namespace souk
