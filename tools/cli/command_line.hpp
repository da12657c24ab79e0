// Commands as plain descriptions, so that only one file includes the parser.
#pragma once

#include <functional>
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

/// With `unparsed`, every word is an operand, options and all.
enum class Operands { none, one, at_most_one, several, program, unparsed };

struct Command {
  std::string name;
  /// The heading that it is listed under.
  std::string group;
  std::string summary;
  Operands operands = Operands::none;
  std::string operand_name;
  std::vector<Option> options;
  /// Shown at the end of its help.
  std::string footer;
  /// Returns the exit status, or throws Error.
  std::function<int(const Arguments&)> run;
};

/// Runs the command that `words` name, and turns any failure into one line and an exit status.
int run_command_line(const std::string& program, const std::string& summary,
                     const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace souk
