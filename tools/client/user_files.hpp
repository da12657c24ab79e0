// Reads the files that users write.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/core/fields.hpp"

namespace souk {

/// `-` is standard input. Throws Error if it cannot be read or is longer than `most`.
Bytes read_user_file(const std::string& path, std::size_t most);

/// Without its byte order mark, and as UTF-8 if that mark says UTF-16. Other bytes stay as they are.
/// Throws Error, naming `file`, if it is not text.
Bytes decode_text(const std::string& file, std::string_view content);

struct Lines {
  /// Each is ended by a newline.
  Bytes text;
  std::uint64_t count = 0;

  /// Throws Error, naming the file and its line, past a limit.
  void add(const std::string& file, std::uint64_t number, std::string_view line);
};

/// Takes any kind of line end, and leaves out blank lines. Throws Error, naming `file`.
Lines split_lines(const std::string& file, std::string_view bytes);

std::optional<std::string_view> find_repeated_line(const Lines& lines);

}  // namespace souk
