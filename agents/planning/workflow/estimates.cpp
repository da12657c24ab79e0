#include "agents/planning/workflow/estimates.hpp"

#include <algorithm>

namespace souk::planning {
namespace {

constexpr double noise = 1.05;
constexpr double surprise = 1.5;

double ratio(double one, double other) { return std::max(one / other, other / one); }

}  // namespace

bool Estimates::Correction::add(double predicted_value, double real_value) {
  predicted += predicted_value + floor;
  real += real_value + floor;
  if (ratio(real / predicted, factor) > noise) factor = real / predicted;
  if (ratio(factor, factor_last_reported) < surprise) return false;
  factor_last_reported = factor;
  return true;
}

bool Estimates::learn(TaskIndex task, Seconds at_speed_one, std::span<const FileSize> outputs) {
  Step& step = steps_[graph_->task(task).step];
  step.is_measured = true;
  bool is_surprise = step.time.add(graph_->task(task).seconds, at_speed_one);
  for (const FileSize& output : outputs) {
    sizes_[output.file] = static_cast<double>(output.bytes);
    is_surprise |= step.size.add(static_cast<double>(graph_->file(output.file).bytes), sizes_[output.file]);
  }
  return is_surprise;
}

}  // namespace souk::planning
