#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "tools/cli/commands.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/workflow/experiment.hpp"
#include "tools/sim/workflow/shapes.hpp"

namespace souk::sim {
namespace {

constexpr double mean_file_bytes = 10e6;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Json time_plan(planning::Dag dag, const Platform& platform) {
  const double began = cpu_seconds();
  planning::Conductor conductor = conductor_on(platform, std::move(dag));
  double ended = cpu_seconds();
  double longest = ended - began;
  std::uint64_t slices = 1;
  for (; conductor.is_planning(); ++slices) {
    conductor.plan();
    const double before = std::exchange(ended, cpu_seconds());
    longest = std::max(longest, ended - before);
  }
  return {{"cpu_seconds", ended - began}, {"slices", slices}, {"longest_slice_seconds", longest}};
}

int time_plans(const Arguments& arguments) {
  const auto tasks = parse_count("--tasks", arguments.value("tasks").value_or("100000"), 10, 1'000'000);
  const auto clusters = parse_count("--clusters", arguments.value("clusters").value_or("4"), 1, 1000);
  Json report;
  TextTable table({"SHAPE", "CPU SECONDS", "SLICES", "LONGEST (MS)"});
  for (std::size_t shape = 0; shape < shape_names.size(); ++shape) {
    const std::string name(shape_names[shape]);
    const Json& row = report[name] =
        time_plan(make_dag(static_cast<Shape>(shape), tasks, mean_file_bytes, seed_of(arguments)),
                  default_platform(clusters));
    table.add({name, fmt::format("{:.2f}", row["cpu_seconds"].get<double>()), dump(row["slices"]),
               fmt::format("{:.1f}", 1000 * row["longest_slice_seconds"].get<double>())});
  }
  arguments.has("json") ? print(dump(report) + '\n') : table.flush();
  return 0;
}

}  // namespace

Command planning_command() {
  return {.name = "planning",
          .group = "Experiments",
          .summary = "Time the planning of large made-up workflows",
          .options = {{"tasks", "N", "How many tasks (default 100000)"},
                      {"clusters", "N", "How many clusters of four nodes (default 4)"},
                      {"seed", "N", "The seed (default 1)"},
                      json_option()},
          .run = time_plans};
}

}  // namespace souk::sim
