#include "tools/cli/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/core/descriptor.hpp"

namespace souk {
namespace {

constexpr std::size_t rows_at_once = 10'000;

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void print(std::string_view bytes) {
  if (!write_all(STDOUT_FILENO, bytes)) throw_errno("cannot write the output");
}

void notice(std::string_view sentence) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("souk: {}\n", printable(sentence)));
}

void TextTable::add(std::vector<std::string> row) {
  widths_.resize(std::max(widths_.size(), row.size()));
  for (std::size_t column = 0; column < row.size(); ++column) {
    row[column] = row[column].empty() ? "-" : printable(row[column]);
    widths_[column] = std::max(widths_[column], width_of(row[column]));
  }
  rows_.push_back(std::move(row));
  if (rows_.size() == rows_at_once) flush();
}

void TextTable::flush() {
  std::string text;
  for (const std::vector<std::string>& row : std::exchange(rows_, {})) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      (text += row[column]).append(widths_[column] - width_of(row[column]) + 2, ' ');
    }
    (text += row.back()) += '\n';
  }
  print(text);
}

}  // namespace souk
