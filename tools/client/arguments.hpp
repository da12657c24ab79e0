// Options as they are described, and as a user or a program has given them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace souk {

struct Option {
  std::string name;
  /// What its value is called in the help; empty for a flag.
  std::string value;
  /// Empty for an option that users are not meant to give.
  std::string help;
  /// Whether it may be given more than once.
  bool repeats = false;
};

struct Arguments {
  std::map<std::string, std::vector<std::string>> options;
  /// For a command that takes a program, these are its words, byte for byte.
  std::vector<std::string> operands;

  bool has(const std::string& name) const { return options.contains(name); }
  std::optional<std::string> value(const std::string& name) const {
    return has(name) ? std::optional(options.at(name).back()) : std::nullopt;
  }
  std::vector<std::string> values(const std::string& name) const {
    return has(name) ? options.at(name) : std::vector<std::string>();
  }
};

}  // namespace souk
