// Patterns that pick files out of a tree.
#pragma once

#include "platform/content/manifest.hpp"

namespace souk {

/// As in a shell: `*`, `?` and `[a-z]` match within one name but no leading dot, `**` matches any number of
/// directories, and a backslash takes the next character as it is. A match takes all that lies below it. A
/// file whose name is the pattern's very text matches too.
class Pattern {
 public:
  explicit Pattern(std::string_view text);

  /// Whether it matches the path or a directory above it.
  bool matches(std::string_view path) const;
  /// Every path that it matches starts with this, so a sorted list need not be read whole.
  std::string prefix() const;
  const std::vector<std::string>& parts() const { return parts_; }

 private:
  std::vector<std::string> parts_;
};

inline constexpr std::string_view any_directories = "**";

/// The entries that match, in order.
Manifest select(const Manifest& manifest, const Pattern& pattern);

/// A pattern that matches just this text.
std::string escape_pattern(std::string_view text);
/// Undoes that.
std::string unescape_pattern(std::string_view pattern);
bool has_wildcards(std::string_view pattern);
/// The sentence for a pattern that matches nothing.
std::string absence_of(const std::string& pattern);
/// For one part of a pattern, and one name.
bool part_matches(const std::string& part, const std::string& name);

/// Whether it is absolute or has a `..` part.
bool leads_outside(std::string_view path);
/// What an input is called in a workspace: its path, tidied, or its last part if it leads outside.
std::string workspace_name(std::string_view input);

/// Without empty and `.` parts.
std::vector<std::string> parts_of_path(std::string_view path);
std::string join_parts(const std::vector<std::string>& parts);

}  // namespace souk
