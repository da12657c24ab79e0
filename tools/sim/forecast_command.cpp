// Judges the load forecast on recorded series.
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <sstream>

#include "market/forecast.hpp"
#include "platform/core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/client/user_files.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/report.hpp"

namespace souk::sim {
namespace {

constexpr std::size_t max_series_bytes = 16 << 20;
constexpr double max_value = 1e18;

/// The last column. The first row may be a header.
std::vector<double> read_values(const std::string& file) {
  const Bytes text = decode_text(file, read_user_file(file, max_series_bytes));
  std::vector<double> values;
  std::istringstream rows(text);
  std::size_t number = 0;
  for (std::string row; std::getline(rows, row);) {
    ++number;
    row.erase(row.find_last_not_of(" \t\r") + 1);
    if (row.empty()) continue;
    const std::size_t start = std::min(row.find_first_not_of(' ', row.rfind(',') + 1), row.size());
    const char* const end = row.data() + row.size();
    double value = 0;
    const auto [stop, failure] = std::from_chars(row.data() + start, end, value);
    if (failure == std::errc() && stop == end && value >= 0 && value <= max_value) {
      values.push_back(value);
    } else if (number > 1) {
      throw Error(Fault::input, fmt::format("{}:{}: the last column must be a number from 0 to {}", file,
                                            number, max_value));
    }
  }
  return values;
}

struct Figures {
  double error = 0;
  double last_value_error = 0;
  double covered = 0;

  void add(const Figures& other, double weight) {
    error += weight * other.error;
    last_value_error += weight * other.last_value_error;
    covered += weight * other.covered;
  }
  Json to_json() const {
    return {{"error", error},
            {"last_value_error", last_value_error},
            {"gain", last_value_error > 0 ? 1 - error / last_value_error : 0},
            {"covered_share", covered}};
  }
};

Figures judge(const std::vector<double>& values, std::size_t lead) {
  Series series;
  Figures mean;
  const std::size_t forecasts = values.size() - lead;
  for (std::size_t index = 0; index < forecasts; ++index) {
    series.add(values[index]);
    const Forecast forecast = series.ahead(lead);
    const double outcome = values[index + lead];
    // Bounds that are still open earn nothing.
    const bool is_covered =
        forecast.low <= outcome && outcome <= forecast.high && std::isfinite(forecast.high);
    mean.add({std::abs(outcome - forecast.best), std::abs(outcome - values[index]), is_covered ? 1.0 : 0.0},
             1.0 / forecasts);
  }
  return mean;
}

int forecast(const Arguments& arguments) {
  const std::size_t lead =
      parse_count("--lead", arguments.value("lead").value_or("1"), 1, Series::scored_leads.back());
  Figures mean;
  Json files = Json::array();
  for (const std::string& file : arguments.operands) {
    const std::vector<double> values = read_values(file);
    if (values.size() <= lead) {
      throw Error(Fault::input,
                  fmt::format("{} has {} values; give a file with more than {}", file, values.size(), lead));
    }
    const Figures figures = judge(values, lead);
    mean.add(figures, 1.0 / arguments.operands.size());
    files.emplace_back(figures.to_json())["file"] = file;
  }
  Json report = mean.to_json();
  if (arguments.has("json")) report["files"] = files;
  print_report(arguments, report);
  return 0;
}

}  // namespace

Command forecast_command() {
  return {
      .name = "forecast",
      .group = "Experiments",
      .summary = "Forecast each value of a recorded load from those before it",
      .operands = Operands::several,
      .operand_name = "FILE.csv",
      .options = {{"lead", "N", "Forecast N rows ahead (default 1)"},
                  {"seed", "N", "Has no effect, since nothing is drawn"},
                  json_option()},
      .footer =
          "Rows are even steps of time, and the last column is the value. Figures are means over the files.",
      .run = forecast};
}

}  // namespace souk::sim
