// Replays a log as it happened, to see how well its run times can be predicted.
#pragma once

#include <span>
#include <vector>

#include "tools/sim/market/trace.hpp"

namespace souk::sim {

/// The jobs' indices, in order of submission.
std::vector<std::size_t> submission_order(const Trace& trace);

/// For each job, what its user's jobs that had ended before it was submitted predict.
std::vector<Prediction> predict_trace(const Trace& trace);

/// Over the jobs that ran.
struct PredictionFigures {
  std::size_t jobs = 0;
  /// The mean of the lesser of the best guess and the run time over the greater.
  double accuracy = 0;
  double below_low_share = 0;
  double above_high_share = 0;
};

PredictionFigures judge_predictions(const Trace& trace, std::span<const Prediction> predictions);

}  // namespace souk::sim
