// Reads the files that users write.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/core/fields.hpp"

namespace souk {

/// `-` is standard input. Throws Error if it cannot be read or is longer than `most`.
Bytes read_user_file(const std::string& path, std::size_t most);

struct Lines {
  /// Each is ended by a newline.
  Bytes text;
  std::uint64_t count = 0;
};

/// Takes any kind of line end, and leaves out blank lines and a byte order mark. Throws Error, naming `file`.
Lines split_lines(const std::string& file, std::string_view content);

std::optional<std::string_view> find_repeated_line(const Lines& lines);

}  // namespace souk
