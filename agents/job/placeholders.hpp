// The %{names} in commands and paths, and the values that a task gives them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/core/fields.hpp"

namespace souk {

inline constexpr std::string_view task_placeholder = "%{task}";
inline constexpr std::string_view line_placeholder = "%{line}";

/// Removes the first of a job's lines, and returns it without its newline.
std::string_view next_line(std::string_view& lines);

/// A row of a table as one line: tabs between the fields, and \t, \n and \\ within them.
Bytes encode_row(std::span<const Bytes> fields);
std::vector<Bytes> decode_row(std::string_view line);

/// Equal for names that differ only in case, in spaces around them, or in ' ', '-' and '_' within.
std::string column_key(std::string_view name);

/// The name in the placeholder that `text` starts with, if it starts with one.
std::optional<std::string_view> placeholder_at(std::string_view text);
std::vector<std::string_view> placeholders_in(std::string_view text);

class TaskValues {
 public:
  /// With columns, the line is an encoded row. The columns must outlive this.
  TaskValues(std::uint64_t number, std::string_view line, std::span<const std::string> columns = {});

  /// A column comes before the task's number, and `%{%}` is a percent sign. Nothing for an unknown name.
  std::optional<std::string_view> find(std::string_view name) const;

  /// Unknown names, and whatever a value itself contains, are left alone.
  Bytes fill_in(std::string_view text) const;
  /// The same for a glob, in which a value matches only itself.
  Bytes fill_in_pattern(std::string_view pattern) const;

 private:
  Bytes replace(std::string_view text, const std::function<Bytes(std::string_view)>& spell) const;

  std::string number_;
  std::span<const std::string> columns_;
  std::vector<Bytes> fields_;
};

inline Bytes fill_in(std::string_view text, std::uint64_t number, std::string_view line,
                     std::span<const std::string> columns = {}) {
  return TaskValues(number, line, columns).fill_in(text);
}

}  // namespace souk
