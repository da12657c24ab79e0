#include <fmt/format.h>

#include <algorithm>

#include "platform/core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/market/experiment.hpp"
#include "tools/sim/market/replay.hpp"
#include "tools/sim/report.hpp"

namespace souk::sim {
namespace {

Trace trace_of(const Arguments& arguments) {
  const std::string& file = arguments.operands.front();
  const auto jobs = arguments.value("jobs");
  return jobs ? read_trace(file, parse_count("--jobs", *jobs, 1, max_trace_jobs)) : read_trace(file);
}

int predict(const Arguments& arguments) {
  const Trace trace = trace_of(arguments);
  const std::vector<Prediction> predictions = predict_trace(trace);
  if (arguments.has("json")) {
    const PredictionFigures figures = judge_predictions(trace, predictions);
    print(dump({{"jobs", figures.jobs},
                {"accuracy", figures.accuracy},
                {"below_low_share", figures.below_low_share},
                {"above_high_share", figures.above_high_share}}) +
          '\n');
    return 0;
  }
  std::string text;
  for (std::size_t index = 0; index < trace.jobs.size(); ++index)
    text += fmt::format("{} {}\n", trace.jobs[index].number, in_seconds(predictions[index].best));
  print(text);
  return 0;
}

PolicyKind policy_of(const Arguments& arguments) {
  const std::string name = arguments.value("policy").value_or("market");
  const auto* const known = std::ranges::find(policy_names, name);
  if (known == policy_names.end())
    throw Error(Fault::input, fmt::format("--policy needs one of {}", fmt::join(policy_names, ", ")));
  return static_cast<PolicyKind>(known - policy_names.begin());
}

int market(const Arguments& arguments) {
  const PolicyKind policy = policy_of(arguments);
  const Scenario scenario = make_scenario(trace_of(arguments), seed_of(arguments));
  if (scenario.jobs.empty()) {
    throw Error(Fault::input, arguments.operands.front() +
                                  " has no job with a run time and processors; take more of the trace");
  }
  const MarketFigures figures = run_scenario(scenario, policy);
  Json report{{"jobs", scenario.jobs.size()}, {"missed_share", figures.missed_share}};
  for (std::size_t rank = 0; rank < all_classes.size(); ++rank)
    report["missed_share_by_class"][std::string(name_of(all_classes[rank]))] =
        figures.missed_share_by_class[rank];
  report["slowdown_mean"] = figures.slowdown_mean;
  report["utilisation"] = figures.utilisation;
  print_report(arguments, report);
  return 0;
}

}  // namespace

Command predict_command() {
  return {.name = "predict",
          .group = "Experiments",
          .summary = "Predict each run time in a job log from the jobs that had ended",
          .operands = Operands::one,
          .operand_name = "TRACE.swf",
          .options = {{"jobs", "N", "Only the first N jobs"},
                      {"seed", "N", "Has no effect, since nothing is drawn"},
                      json_option()},
          .run = predict};
}

Command market_command() {
  return {.name = "market",
          .group = "Experiments",
          .summary = "Give the jobs of a log deadlines, and count how many a policy misses",
          .operands = Operands::one,
          .operand_name = "TRACE.swf",
          .options = {{"policy", "NAME", "market (the default), round-robin, fcfs, edf or edf-no-pause"},
                      {"jobs", "N", "Only the first N jobs"},
                      {"seed", "N", "The seed (default 1)"},
                      json_option()},
          .run = market};
}

}  // namespace souk::sim
