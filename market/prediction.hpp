// Predicts how long a task runs: from its account's history, its job's finished tasks, and its own progress.
//
// All run times are at speed 1 and leave out pauses: multiply what was measured by the node's speed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "platform/core/fields.hpp"
#include "platform/core/time.hpp"

namespace souk {

/// What a prediction rests on. With `guess`, the run time is as good as unknown.
enum class Basis : std::uint8_t { guess, time_limit, history, own_tasks };
constexpr Basis last_of(Basis /*any*/) { return Basis::own_tasks; }

struct Prediction {
  Basis basis = Basis::guess;
  /// Less than any run has taken, the best guess, and a high quantile.
  Duration low{};
  Duration best = 10s;
  Duration high = 40s;
  SOUK_FIELDS(basis, low, best, high)
  bool operator==(const Prediction&) const = default;

  /// The whole run time of a task that has run for `progress` and not ended. Past `high` it is a guess.
  Prediction after(Duration progress) const;
};

/// What is known of a job when it is submitted. Hashes are only compared.
struct JobTraits {
  std::uint64_t program = 0;
  /// Its needs, and whatever else tells one use of a program from another, such as its arguments.
  std::uint64_t shape = 0;
  std::optional<Duration> time_limit;
  WallTime submitted;
  SOUK_FIELDS(program, shape, time_limit, submitted)
};

/// The latest jobs of one account.
class RunHistory {
 public:
  static constexpr std::size_t capacity = 256;

  /// Once for each job, with the mean run time of its tasks.
  void record(const JobTraits& job, Duration run_time);
  Prediction predict(const JobTraits& job) const;

  struct Run {
    JobTraits job;
    Duration run_time{};
    SOUK_FIELDS(job, run_time)
  };
  SOUK_FIELDS(runs_)

 private:
  std::vector<Run> runs_;
};

/// The run times of one job's finished tasks.
struct RunTally {
  std::uint64_t count = 0;
  /// In seconds, and the sum of the squared deviations from it.
  double mean = 0;
  double squares = 0;
  SOUK_FIELDS(count, mean, squares)
  bool operator==(const RunTally&) const = default;

  /// That many tasks, each of which ran so long.
  void add(Duration run_time, std::uint64_t tasks = 1);
  /// The prediction for the job's other tasks: `prior` until one has finished.
  Prediction refine(const Prediction& prior) const;
};

}  // namespace souk
