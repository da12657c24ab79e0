// The outputs that a job's tasks declare, arranged for asking who writes what.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agents/job/task_numbers.hpp"

namespace souk {

/// Counts the steps of a search that odd patterns could make quadratic.
class WorkLimit {
 public:
  /// Throws Error once it is used up.
  void spend(std::uint64_t steps);

 private:
  std::uint64_t spent_ = 0;
};

/// Takes the ranges in any order, without the cost of inserting them so.
RangeSet union_of(std::vector<Range> ranges);

class OutputIndex {
 public:
  /// Returns the task that writes this file already, if another does. Tasks may share a glob, or a directory
  /// that is written with a slash at its end, since those name no one file.
  std::optional<TaskIndex> add(const std::string& pattern, TaskIndex task);

  struct Writers {
    /// Of the one file or directory that the input names.
    RangeSet exact;
    /// Of anything that it may match, lie in or contain.
    RangeSet all;
  };
  /// Nothing may be added after this has been asked.
  Writers writers_of(const std::string& input);

 private:
  struct Output {
    bool is_shared = false;
    RangeSet writers;
  };
  using Outputs = std::map<std::string, Output, std::less<>>;
  using Entries = std::vector<const Outputs::value_type*>;

  Entries names_starting_with(std::string_view prefix, std::size_t most);
  Entries candidates_for(const std::string& glob);
  const RangeSet& writers_of_directories(const std::string& pattern);
  void add_glob_writers(const std::string& input, std::vector<Range>& writers);
  void gather(const RangeSet& tasks, std::vector<Range>& writers);

  /// Those without wildcards, by name.
  Outputs names_;
  /// The others, by the text before the first wildcard and then by pattern.
  std::map<std::string, std::map<std::string, RangeSet>, std::less<>> globs_;
  /// The names by every few bytes in them. Made once the start of some glob narrows them too little.
  std::unordered_map<std::string_view, Entries> by_fragment_;
  std::unordered_map<std::string, RangeSet> directory_writers_;
  WorkLimit work_;
};

}  // namespace souk
