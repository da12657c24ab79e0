// Job logs in the Standard Workload Format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "market/prediction.hpp"

namespace souk::sim {

inline constexpr std::size_t max_trace_jobs = 5'000'000;

/// Times are in seconds. What the log does not know is 0.
struct TraceJob {
  std::int64_t number = 0;
  double submitted = 0;
  double wait = 0;
  double run_time = 0;
  std::uint32_t processors = 0;
  double requested_time = 0;
  /// Numbered from 0, in order of appearance.
  std::uint32_t user = 0;
  std::int64_t program = 0;

  /// What a predictor may see.
  JobTraits traits() const;
};

struct Trace {
  /// In the order of the file.
  std::vector<TraceJob> jobs;
  std::uint32_t users = 0;
  /// Of the logged machine, if the header says.
  std::uint32_t processors = 0;
};

/// Reads a plain or gzipped file as far as its first `most_jobs` jobs. Throws Error.
Trace read_trace(const std::string& path, std::size_t most_jobs = max_trace_jobs + 1);

}  // namespace souk::sim
