#include "tools/cli/pilot_watch.hpp"

#include <fmt/format.h>

#include "tools/cli/batch_advice.hpp"

namespace souk {
namespace {

constexpr Duration longest_watch_gap = 1min;
constexpr Duration watch_timeout = 3s;

}  // namespace

std::vector<std::string> PilotWatch::news(JobHandle& job) {
  const Instant now = HostClock().now();
  if (now < ask_at_) return {};
  ask_at_ = now + std::exchange(gap_, std::min(2 * gap_, longest_watch_gap));
  if (const TaskCounts tasks = job.status().tasks; tasks.queued == 0 || tasks.running > 0) return {};
  const TakeCensus question{job.ask<Spec>(AskSpec{}).spec.recipe.needs};
  const std::optional<Envelope> answer = job.connection().exchange(
      make_envelope(address_at(this_node, kinds::census), {}, question), watch_timeout);
  if (!answer || !answer->holds<Census>()) return {};
  std::vector<std::string> sentences;
  bool has_gateway = false;
  for (const auto& [node, member, report] : unpack<Census>(answer->body).nodes) {
    has_gateway |= report.batch.has_value();
    if (!report.batch || !report.batch->problem.empty() || report.batch->error.empty()) continue;
    if (std::exchange(told_[node], report.batch->error) != report.batch->error)
      sentences.push_back(
          fmt::format("job {} waits: {} {}", job.label(), member.name, describe_trouble(*report.batch)));
  }
  if (!has_gateway) ask_at_ = never;
  return sentences;
}

}  // namespace souk
