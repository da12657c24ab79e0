// What commands print: results to standard output, notices to standard error, and users' text as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace souk {

/// Throws Error if it cannot be written.
void print(std::string_view bytes);
/// One line, after the program's name.
void notice(std::string_view sentence);

/// With control characters spelled out, so that a name cannot break a line or steer a terminal.
std::string printable(std::string_view text);
/// "1 task", "2 tasks".
std::string count_of(std::uint64_t count, std::string_view noun);
/// The first few, and how many more there are.
std::string list_some(const std::vector<std::string>& items, std::string_view separator = ", ");

class TextTable {
 public:
  explicit TextTable(std::vector<std::string> headings) { add(std::move(headings)); }

  /// Prints from time to time, so that a long table takes little memory.
  void add(std::vector<std::string> row);
  void flush();

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
};

}  // namespace souk
