// Reads the small text files in /proc and /sys, any of which may be missing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace souk {

/// Empty if it cannot be read.
std::string read_kernel_file(const std::filesystem::path& file);
/// Returns false if the kernel refuses the text.
bool write_kernel_file(const std::filesystem::path& file, std::string_view text);
/// In the order of their names.
std::vector<std::filesystem::path> entries_in(const std::filesystem::path& folder);

/// The first word after a label that starts a line; empty if there is none.
std::string word_after(std::string_view text, std::string_view label);
/// That word as a number, or 0.
std::uint64_t number_after(std::string_view text, std::string_view label);
/// The pieces that are not empty.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

}  // namespace souk
