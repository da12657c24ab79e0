#include "platform/content/pattern.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace souk {
namespace {

constexpr std::string_view special = "*?[\\";

}  // namespace

Pattern::Pattern(std::string_view text) : parts_(parts_of_path(text)) {
  // At the end it would otherwise match the directory above it, and with that the hidden files there.
  if (!parts_.empty() && parts_.back() == any_directories) parts_.back() = "*";
}

bool Pattern::matches(std::string_view path) const {
  const std::vector<std::string> names = parts_of_path(path);
  // reached[n]: the parts so far can match the first n names.
  std::vector<bool> reached(names.size() + 1);
  reached[0] = true;
  for (const std::string& part : parts_) {
    const bool is_deep = part == any_directories;
    std::vector<bool> next = is_deep ? reached : std::vector<bool>(reached.size());
    for (std::size_t index = 0; index < names.size(); ++index) {
      if ((is_deep ? next : reached)[index] && part_matches(part, names[index])) next[index + 1] = true;
    }
    reached = std::move(next);
  }
  return std::find(reached.begin(), reached.end(), true) != reached.end();
}

std::string Pattern::prefix() const {
  const std::string text = join_parts(parts_);
  return text.substr(0, text.find_first_of(special));
}

Manifest select(const Manifest& manifest, const Pattern& pattern) {
  Manifest selected;
  const std::string prefix = pattern.prefix();
  for (auto entry = std::ranges::lower_bound(manifest, prefix, {}, &ManifestEntry::path);
       entry != manifest.end() && entry->path.starts_with(prefix); ++entry) {
    if (pattern.matches(entry->path)) selected.push_back(*entry);
  }
  return selected;
}

std::string escape_pattern(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::string unescape_pattern(std::string_view pattern) {
  std::string text;
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (pattern[index] == '\\' && index + 1 < pattern.size()) ++index;
    text += pattern[index];
  }
  return text;
}

bool has_wildcards(std::string_view pattern) {
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (pattern[index] == '\\') {
      ++index;
    } else if (special.find(pattern[index]) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

std::string absence_of(const std::string& pattern) {
  return has_wildcards(pattern) ? "nothing matches " + pattern
                                : "there is no file " + unescape_pattern(pattern);
}

bool part_matches(const std::string& part, const std::string& name) {
  return part == name || fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

bool leads_outside(std::string_view path) {
  return path.starts_with('/') || std::ranges::count(parts_of_path(path), "..") > 0;
}

std::string workspace_name(std::string_view input) {
  const std::vector<std::string> parts = parts_of_path(input);
  if (parts.empty()) return ".";
  return leads_outside(input) ? parts.back() : join_parts(parts);
}

std::vector<std::string> parts_of_path(std::string_view path) {
  std::vector<std::string> parts;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), part.size() + 1));
    if (!part.empty() && part != ".") parts.emplace_back(part);
  }
  return parts;
}

std::string join_parts(const std::vector<std::string>& parts) {
  return fmt::to_string(fmt::join(parts, "/"));
}

}  // namespace souk
