#include "tools/sim/market/replay.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace souk::sim {

std::vector<std::size_t> submission_order(const Trace& trace) {
  std::vector<std::size_t> order(trace.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return trace.jobs[index].submitted; });
  return order;
}

std::vector<Prediction> predict_trace(const Trace& trace) {
  std::vector<RunHistory> histories(trace.users);
  std::multimap<double, const TraceJob*> endings;
  std::vector<Prediction> predictions(trace.jobs.size());
  for (const std::size_t index : submission_order(trace)) {
    const TraceJob& job = trace.jobs[index];
    while (!endings.empty() && endings.begin()->first < job.submitted) {
      const TraceJob& ended = *endings.extract(endings.begin()).mapped();
      histories[ended.user].record(ended.traits(), from_seconds(ended.run_time));
    }
    predictions[index] = histories[job.user].predict(job.traits());
    if (job.run_time > 0) endings.emplace(job.submitted + job.wait + job.run_time, &job);
  }
  return predictions;
}

PredictionFigures judge_predictions(const Trace& trace, std::span<const Prediction> predictions) {
  PredictionFigures figures;
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    const double actual = trace.jobs[index].run_time;
    if (actual <= 0) continue;
    const Prediction& prediction = predictions[index];
    const double best = in_seconds(prediction.best);
    ++figures.jobs;
    figures.accuracy += std::min(best, actual) / std::max(best, actual);
    figures.below_low_share += actual < in_seconds(prediction.low) ? 1 : 0;
    figures.above_high_share += actual > in_seconds(prediction.high) ? 1 : 0;
  }
  for (double* sum : {&figures.accuracy, &figures.below_low_share, &figures.above_high_share})
    *sum /= static_cast<double>(std::max<std::size_t>(figures.jobs, 1));
  return figures;
}

}  // namespace souk::sim
