#include "tools/cli/batch_advice.hpp"

#include <fmt/format.h>

#include "tools/client/quantities.hpp"

namespace souk {
namespace {

std::string in_whole_seconds(Duration time) {
  return time == 0s ? "0s" : format_duration(std::chrono::ceil<std::chrono::seconds>(time));
}

}  // namespace

std::string describe_trouble(const BatchState& batch) {
  return fmt::format("has trouble with {}: {}{}", batch.system, batch.error,
                     batch.retry_in > 0s ? "; it tries again in " + in_whole_seconds(batch.retry_in) : "");
}

std::string describe(const BatchState& batch) {
  return fmt::format("sells {}: {} of {} cpus free, a wait of {}; of {}, {} running and {} queued{}",
                     batch.system, batch.free_cores, batch.cores, in_whole_seconds(batch.wait),
                     count_of(batch.limit, "pilot"), batch.running, batch.queued,
                     batch.delay.empty() ? "" : " (" + batch.delay + ')');
}

void print_batch(const std::string& gateway, const BatchState& batch) {
  print('\n' + printable(gateway + ' ' + describe(batch)) + '\n');
  if (!batch.error.empty()) print(printable(gateway + ' ' + describe_trouble(batch)) + '\n');
}

Json json_of_batch(const std::optional<BatchState>& batch) {
  if (!batch) return {};
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"system", batch->system},
          {"cpus", batch->cores},
          {"free_cpus", batch->free_cores},
          {"wait", in_seconds(batch->wait)},
          {"limit", batch->limit},
          {"running", batch->running},
          {"queued", batch->queued},
          {"delay", unless_empty(batch->delay)},
          {"error", unless_empty(batch->error)},
          {"retry_in", in_seconds(batch->retry_in)}};
}

Obstacle obstacle_to_pilots(const Census::Entry& gateway, const Needs& needs, const Stay& stay) {
  const BatchState& batch = *gateway.report.batch;
  if (batch.problem.starts_with(about_pilots))
    return {Obstacle::Sort::unfit, batch.problem,
            "its owner can start it with other --pilot options or --only-account"};
  if (!batch.problem.empty()) {
    // The rest is the gateway's own state, or what its host sees, which a node that fits would be told too.
    Census::Entry stand_in{gateway.node,
                           gateway.member,
                           {.state = gateway.report.state,
                            .capacity = batch.pilot,
                            .labels = needs.requirements.labels,
                            .problem = batch.problem}};
    return obstacle_at(stand_in, needs, stay);
  }
  if (stay.time > batch.longest_task) {
    return {Obstacle::Sort::unfit,
            fmt::format("{} for tasks of up to {}, and a task may take {}", about_pilots,
                        format_duration(batch.longest_task), format_duration(stay.time)),
            "a --time-limit that fits, --checkpoint, or a longer --pilot-lifetime"};
  }
  if (batch.error.empty()) return {};
  return {Obstacle::Sort::closed, describe_trouble(batch), "mend that, or start it with other options"};
}

}  // namespace souk
