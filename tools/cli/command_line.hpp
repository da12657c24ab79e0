// Commands as plain descriptions, so that only one file includes the parser.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/client/arguments.hpp"

namespace souk {

/// With `unparsed`, every word is an operand, options and all.
enum class Operands { none, one, at_most_one, several, any, program, unparsed };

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

/// Every command takes it.
Option directory_option();
bool takes_many_operands(const Command& command);
/// `name`, followed by what may be given to it.
std::string usage_of(const std::string& name, const Command& command);

/// Runs the command that `words` name, and turns any failure into one line and an exit status.
int run_command_line(const std::string& program, const std::string& summary,
                     const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace souk
