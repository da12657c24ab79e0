// How long a node must stay for one of a job's tasks.
#pragma once

#include "market/prediction.hpp"
#include "platform/process/process_protocol.hpp"

namespace souk {

struct Stay {
  /// Zero if nothing is known, or if the task can be moved at any time.
  Duration time{};
  /// It follows from the job's options. Otherwise it is a prediction, at speed 1.
  bool is_stated = false;
  SOUK_FIELDS(time, is_stated)
  bool operator==(const Stay&) const = default;

  static Stay of(const ProcessLimits& limits, const Prediction& prediction) {
    if (limits.checkpoints) return {0s, true};
    if (limits.time > 0s) return {limits.time, true};
    return {prediction.basis == Basis::guess ? 0s : prediction.best};
  }

  Duration at_speed(double speed) const {
    return is_stated ? time : std::chrono::ceil<Duration>(time / speed);
  }
};

}  // namespace souk
