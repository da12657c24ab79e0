// Completes a command line for the scripts in deploy/completions, from the commands' own descriptions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/command_line.hpp"

namespace souk {

inline constexpr std::string_view complete_flag = "--complete";

/// The last of `words` is the one being typed. The first line printed says what the shell should offer by
/// itself: `files`, `programs` or `nothing`. Each further line is a candidate, a tab and its description.
int print_completions(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace souk
