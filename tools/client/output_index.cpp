#include "tools/client/output_index.hpp"

#include <algorithm>
#include <limits>

#include "platform/content/pattern.hpp"
#include "platform/core/error.hpp"

namespace souk {
namespace {

constexpr std::uint64_t most_steps = 30'000'000;
/// Matching a pattern costs about as much as this many steps of copying ranges.
constexpr std::uint64_t steps_in_match = 2;
constexpr std::size_t few_names = 16;
constexpr std::size_t fragment_bytes = 4;
constexpr std::size_t all_names = std::numeric_limits<std::size_t>::max();

/// Nothing says which outputs are directories, so where a wildcard could take one for that, its name decides.
bool may_be_directory(const std::string& name) { return name.find('.') == std::string::npos; }

/// Two globs are taken to overlap unless the plain text at their starts or ends differs.
bool parts_overlap(const std::string& one, const std::string& other) {
  if (!has_wildcards(one)) return part_matches(other, unescape_pattern(one));
  if (!has_wildcards(other)) return part_matches(one, unescape_pattern(other));
  const auto agree = [](auto left, auto left_end, auto right, auto right_end) {
    const auto is_special = [](char letter) {
      return std::string_view("*?[]\\").find(letter) != Bytes::npos;
    };
    left_end = std::find_if(left, left_end, is_special);
    right_end = std::find_if(right, right_end, is_special);
    const auto stops = std::mismatch(left, left_end, right, right_end);
    return stops.first == left_end || stops.second == right_end;
  };
  return agree(one.begin(), one.end(), other.begin(), other.end()) &&
         agree(one.rbegin(), one.rend(), other.rbegin(), other.rend());
}

bool patterns_overlap(const std::vector<std::string>& one, const std::vector<std::string>& other) {
  const std::size_t common = std::min(one.size(), other.size());
  for (std::size_t index = 0; index < common; ++index) {
    if (one[index] == any_directories || other[index] == any_directories)
      return parts_overlap(one.back(), other.back());
    if (!parts_overlap(one[index], other[index])) return false;
  }
  if (common == 0 || one.size() == other.size() || one[common - 1] == other[common - 1]) return true;
  return may_be_directory(one[common - 1]) && may_be_directory(other[common - 1]);
}

/// The stretches that every match contains.
std::vector<std::string_view> plain_stretches(std::string_view glob) {
  std::vector<std::string_view> stretches;
  while (!glob.empty()) {
    const std::size_t end = std::min(glob.find_first_of("*?[\\"), glob.size());
    stretches.push_back(glob.substr(0, end));
    glob.remove_prefix(end);
    if (glob.starts_with('[')) glob.remove_prefix(std::min(glob.rfind(']'), glob.size()));
    const std::size_t skipped = glob.starts_with("**/") ? 3 : glob.starts_with('\\') ? 2 : 1;
    glob.remove_prefix(std::min(skipped, glob.size()));
  }
  return stretches;
}

}  // namespace

void WorkLimit::spend(std::uint64_t steps) {
  spent_ += steps;
  if (spent_ <= most_steps) return;
  throw Error(Fault::input,
              "too many tasks each read from many others; give files names that start alike, or gather them "
              "in one task");
}

RangeSet union_of(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  RangeSet all;
  for (const Range& range : ranges) all.insert(range);
  return all;
}

std::optional<TaskIndex> OutputIndex::add(const std::string& pattern, TaskIndex task) {
  const std::string tidy = join_parts(parts_of_path(pattern));
  if (tidy.empty() || has_wildcards(tidy)) {
    globs_[Pattern(tidy).prefix()][tidy].insert(task);
    return std::nullopt;
  }
  Output& output = names_[unescape_pattern(tidy)];
  output.is_shared |= pattern.ends_with('/');
  output.writers.insert(task);
  if (output.is_shared || output.writers.lowest() == task) return std::nullopt;
  return output.writers.lowest();
}

void OutputIndex::gather(const RangeSet& tasks, std::vector<Range>& writers) {
  work_.spend(tasks.ranges().size());
  writers.insert(writers.end(), tasks.ranges().begin(), tasks.ranges().end());
}

OutputIndex::Entries OutputIndex::names_starting_with(std::string_view prefix, std::size_t most) {
  Entries found;
  for (auto entry = names_.lower_bound(prefix);
       entry != names_.end() && entry->first.starts_with(prefix) && found.size() < most; ++entry) {
    found.push_back(&*entry);
  }
  return found;
}

/// Every name that the glob matches, and as few others as its start or its rarest fragment allows.
OutputIndex::Entries OutputIndex::candidates_for(const std::string& glob) {
  const std::string prefix = Pattern(glob).prefix();
  if (Entries found = names_starting_with(prefix, few_names); found.size() < few_names) return found;
  for (auto entry = by_fragment_.empty() ? names_.begin() : names_.end(); entry != names_.end(); ++entry) {
    for (std::string_view rest = entry->first; rest.size() >= fragment_bytes; rest.remove_prefix(1)) {
      Entries& holders = by_fragment_[rest.substr(0, fragment_bytes)];
      if (holders.empty() || holders.back() != &*entry) holders.push_back(&*entry);
    }
  }
  const Entries* rarest = nullptr;
  for (std::string_view stretch : plain_stretches(glob)) {
    for (; stretch.size() >= fragment_bytes; stretch.remove_prefix(1)) {
      const auto holders = by_fragment_.find(stretch.substr(0, fragment_bytes));
      if (holders == by_fragment_.end()) return {};
      if (rarest == nullptr || holders->second.size() < rarest->size()) rarest = &holders->second;
    }
  }
  Entries found = names_starting_with(prefix, rarest != nullptr ? rarest->size() : all_names);
  return rarest != nullptr && found.size() == rarest->size() ? *rarest : found;
}

const RangeSet& OutputIndex::writers_of_directories(const std::string& pattern) {
  const auto [known, is_new] = directory_writers_.try_emplace(pattern);
  if (!is_new) return known->second;
  std::vector<Range> writers;
  if (has_wildcards(pattern)) {
    const Pattern glob(pattern);
    for (const auto* entry : candidates_for(pattern)) {
      work_.spend(steps_in_match);
      const std::vector<std::string> parts = parts_of_path(entry->first);
      const bool is_directory = entry->second.is_shared || may_be_directory(parts.back());
      if (is_directory && parts.size() == glob.parts().size() && glob.matches(entry->first))
        gather(entry->second.writers, writers);
    }
  } else if (const auto entry = names_.find(unescape_pattern(pattern)); entry != names_.end()) {
    gather(entry->second.writers, writers);
  }
  return known->second = union_of(std::move(writers));
}

void OutputIndex::add_glob_writers(const std::string& input, std::vector<Range>& writers) {
  if (globs_.empty()) return;
  const Pattern pattern(input);
  const auto consider = [&](const std::map<std::string, RangeSet>& globs) {
    for (const auto& [glob, tasks] : globs) {
      work_.spend(steps_in_match);
      if (patterns_overlap(pattern.parts(), parts_of_path(glob))) gather(tasks, writers);
    }
  };
  const std::string prefix = pattern.prefix() + (pattern.prefix() == input && !input.empty() ? "/" : "");
  for (std::size_t length = 0; length < prefix.size(); ++length) {
    const auto shorter = globs_.find(std::string_view(prefix).substr(0, length));
    if (shorter != globs_.end()) consider(shorter->second);
  }
  for (auto longer = globs_.lower_bound(prefix); longer != globs_.end() && longer->first.starts_with(prefix);
       ++longer) {
    consider(longer->second);
  }
}

OutputIndex::Writers OutputIndex::writers_of(const std::string& input) {
  Writers found;
  if (leads_outside(input)) return found;
  std::vector<std::string> parts = parts_of_path(input);
  const std::string tidy = join_parts(parts);
  std::vector<Range> writers;
  if (has_wildcards(tidy)) {
    const Pattern glob(tidy);
    for (const auto* entry : candidates_for(tidy)) {
      work_.spend(steps_in_match);
      if (glob.matches(entry->first)) gather(entry->second.writers, writers);
    }
  } else {
    const std::string name = unescape_pattern(tidy);
    if (const auto entry = names_.find(name); entry != names_.end()) found.exact = entry->second.writers;
    gather(found.exact, writers);
    for (const auto* entry : names_starting_with(name.empty() ? "" : name + '/', all_names))
      gather(entry->second.writers, writers);
  }
  while (parts.size() > 1) {
    parts.pop_back();
    gather(writers_of_directories(join_parts(parts)), writers);
  }
  add_glob_writers(tidy, writers);
  found.all = union_of(std::move(writers));
  return found;
}

}  // namespace souk
