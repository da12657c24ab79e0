// What jobs and their home's historian tell each other.
#pragma once

#include "market/prediction.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// Answered by Predictions, in the same order: one for a job, or one for each step of a workflow.
struct AskPredictions {
  std::string account;
  std::vector<JobTraits> jobs;
  SOUK_MESSAGE(AskPredictions, account, jobs)
};

struct Predictions {
  std::vector<Prediction> predictions;
  SOUK_MESSAGE(Predictions, predictions)
};

/// A job has ended, and its tasks ran that long on average, at speed 1.
struct Testimony {
  std::string account;
  JobTraits job;
  Duration run_time{};
  SOUK_MESSAGE(Testimony, account, job, run_time)
};

}  // namespace souk
