// TOML as people save it, read as the words that a command line would have given.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>

namespace souk {

/// Throws Error, naming the file and line.
toml::table parse_toml(const std::string& file, std::string_view content);

/// In lower case, with - for _.
std::string option_name(std::string_view key);

/// Throws Error, naming `origin`, for an array or a table.
std::string text_of(const toml::node& value, const std::string& origin);

}  // namespace souk
