// Prints an experiment's figures, as JSON or as a table.
#pragma once

#include <fmt/format.h>

#include "tools/cli/command_line.hpp"
#include "tools/cli/json_output.hpp"

namespace souk::sim {

inline void print_report(const Arguments& arguments, const Json& report) {
  std::string text;
  for (const auto& [name, value] : report.items()) {
    text += fmt::format("{:<32} {}\n", name,
                        value.is_number_float() ? fmt::format("{:.4g}", value.get<double>()) : dump(value));
  }
  print(arguments.has("json") ? dump(report) + '\n' : text);
}

}  // namespace souk::sim
