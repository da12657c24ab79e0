// The man page, made from the commands' own descriptions.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/command_line.hpp"

namespace souk {

/// In roff.
std::string manual_page(const std::string& program, const std::string& summary,
                        const std::vector<Command>& commands);

}  // namespace souk
