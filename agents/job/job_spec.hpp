// A job as its user described it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/job/needs.hpp"
#include "agents/job/task_numbers.hpp"
#include "market/rate.hpp"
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
  SOUK_FIELDS(command, environment, needs, limits, umask, discard)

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
  SOUK_FIELDS(name, recipe, numbers, has_lines, bid, retries, directory, output_paths, repeated_line)

  const std::string& account() const { return recipe.needs.account; }
  bool writes_files() const { return !output_paths.out.empty() || !output_paths.err.empty(); }
};

/// Why the job cannot be accepted; empty if it can.
std::string objection_to(const JobSpec& spec);

inline constexpr std::string_view task_placeholder = "%{task}";
inline constexpr std::string_view line_placeholder = "%{line}";

/// Replaces the placeholders. What a line itself contains is left alone.
Bytes fill_in(std::string_view text, std::uint64_t number, std::string_view line);

}  // namespace souk
