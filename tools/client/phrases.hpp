// Pieces of the sentences that users read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace souk {

/// With control characters spelled out, so that a name cannot break a line or steer a terminal.
std::string printable(std::string_view text);
/// "1 task", "2 tasks".
std::string count_of(std::uint64_t count, std::string_view noun);
/// The first few, and how many more there are.
std::string list_some(const std::vector<std::string>& items, std::string_view separator = ", ");

}  // namespace souk
