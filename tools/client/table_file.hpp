// Reads a table of parameters, as spreadsheets and people save CSV.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/client/user_files.hpp"

namespace souk {

struct ParameterTable {
  std::vector<std::string> columns;
  /// Encoded by `encode_row`.
  Lines rows;
  /// What was assumed about the file that its author should hear of.
  std::vector<std::string> remarks;
};

/// The header is the row that names the most of the `wanted` columns, which also settles the separator.
/// Throws Error, naming `file` and the line.
ParameterTable parse_table(const std::string& file, std::string_view content,
                           const std::vector<std::string>& wanted);

}  // namespace souk
