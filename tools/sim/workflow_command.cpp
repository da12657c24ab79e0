#include <fmt/format.h>

#include <cmath>

#include "platform/core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/client/user_files.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/workflow/experiment.hpp"
#include "tools/sim/workflow/wfformat.hpp"

namespace souk::sim {
namespace {

constexpr std::size_t max_instance_bytes = 256 << 20;

Json schedule_of(const Instance& instance, const planning::Outcome& outcome) {
  Json schedule = Json::array();
  for (const planning::TaskIndex task : outcome.tasks_by_start()) {
    const planning::Run& run = outcome.runs[task];
    schedule.push_back(
        {{"task", instance.ids[task]}, {"node", run.node}, {"start", run.start}, {"finish", run.finish}});
  }
  return schedule;
}

int workflow(const Arguments& arguments) {
  const std::string policy = arguments.value("policy").value_or("partition");
  if (policy != "partition" && policy != "heft")
    throw Error(Fault::input, fmt::format("--policy needs partition or heft, not '{}'", printable(policy)));
  // Every experiment takes a seed, though nothing in this one depends on it.
  seed_of(arguments);
  const std::string& file = arguments.operands.front();
  const Instance instance = parse_wfformat(file, read_user_file(file, max_instance_bytes));
  const planning::Outcome outcome =
      (policy == "heft" ? run_heft : run_partitioned)(instance.dag, default_platform());
  const std::int64_t bytes = std::llround(outcome.bytes_between_clusters);
  if (arguments.has("json")) {
    print(dump({{"policy", policy},
                {"makespan", outcome.makespan},
                {"bytes_between_clusters", bytes},
                {"schedule", schedule_of(instance, outcome)}}) +
          '\n');
  } else {
    print(fmt::format("{} by {}: {:.2f} s, and {:.2f} MB between clusters\n",
                      count_of(instance.ids.size(), "task"), policy, outcome.makespan, bytes / 1e6));
  }
  return 0;
}

}  // namespace

Command workflow_command() {
  return {.name = "workflow",
          .group = "Experiments",
          .summary = "Plan a recorded workflow, and run it on four modelled clusters",
          .operands = Operands::one,
          .operand_name = "INSTANCE.json",
          .options = {{"policy", "NAME", "partition (Souk's; the default) or heft"},
                      {"seed", "N", "Changes nothing in this experiment"},
                      json_option()},
          .run = workflow};
}

}  // namespace souk::sim
