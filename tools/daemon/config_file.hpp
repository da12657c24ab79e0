// Node options as TOML.
#pragma once

#include <string_view>

#include "tools/daemon/node_options.hpp"

namespace souk {

/// Throws Error, naming the file and line.
Settings parse_config(const std::string& file, std::string_view content);
Settings read_config(const std::string& path);
std::string format_config(const Settings& settings);

}  // namespace souk
