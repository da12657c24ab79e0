// What commands print: results to standard output, notices to standard error, and users' text as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/client/phrases.hpp"

namespace souk {

/// Throws Error if it cannot be written.
void print(std::string_view bytes);
/// One line, after the program's name.
void notice(std::string_view sentence);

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
