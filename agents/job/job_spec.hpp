// A job as its user described it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/job/needs.hpp"
#include "agents/job/placeholders.hpp"
#include "agents/job/task_numbers.hpp"
#include "market/credits.hpp"
#include "market/rate.hpp"
#include "platform/core/address.hpp"
#include "platform/process/process_protocol.hpp"

namespace souk {

/// How to run any one task.
struct Recipe {
  std::vector<Bytes> command;
  /// NAME=VALUE.
  std::vector<Bytes> environment;
  Needs needs;
  ProcessLimits limits;
  std::uint32_t umask = 022;
  PerStream<bool> discard;
  /// Globs with placeholders, relative to the job's directory, for a task that runs in scratch.
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;
  /// If there are any, each task's line is an encoded row with these fields.
  std::vector<std::string> columns;
  /// Whether the command's last word is a shell script, in which values need quoting.
  bool is_script = false;
  SOUK_FIELDS(command, environment, needs, limits, umask, discard, inputs, outputs, columns, is_script)

  bool runs_in_place() const { return needs.directory.has_value(); }
};

struct JobSpec {
  std::string name;
  Recipe recipe;
  TaskNumbers numbers;
  bool has_lines = false;
  /// For the whole job. Without one, it shares the default bid.
  std::optional<Rate> bid;
  std::uint32_t retries = 0;
  /// Where it was submitted.
  DirectoryIdentity directory;
  /// Files to copy the output to, with placeholders, relative to `directory`. Empty for none.
  PerStream<std::string> output_paths;
  /// The start of a line that several tasks have, if there is one.
  std::optional<Bytes> repeated_line;
  /// The most that the whole job may spend. This and the deadline exclude a bid.
  std::optional<Credits> budget;
  std::optional<WallTime> deadline;
  /// The most tasks that may run at once.
  std::optional<std::uint64_t> max_running;
  /// Jobs, at any home, that must succeed before a task of this one starts.
  std::vector<AgentId> after;
  SOUK_FIELDS(name, recipe, numbers, has_lines, bid, retries, directory, output_paths, repeated_line, budget,
              deadline, max_running, after)

  const std::string& account() const { return recipe.needs.account; }
  bool writes_files() const { return !output_paths.out.empty() || !output_paths.err.empty(); }
};

/// Every text in which placeholders are replaced.
std::vector<Bytes> templates_of(const JobSpec& spec);

/// Why the job cannot be accepted; empty if it can.
std::string objection_to(const JobSpec& spec);

/// One task, with its placeholders filled in.
struct FilledTask {
  std::vector<Bytes> command;
  /// Still globs, in which a value matches only itself.
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;
};

FilledTask fill_task(const Recipe& recipe, std::uint64_t number, std::string_view line);

}  // namespace souk
