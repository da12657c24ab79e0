#include "market/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace souk {
namespace {

constexpr Duration shortest_run = 1ms;
/// How many of the latest runs count, and how many more of those that are just like the job.
constexpr std::size_t latest_runs = 16;
constexpr std::size_t matching_runs = 40;
/// The time limit counts as one run of this weight, since some jobs use all of theirs.
constexpr double weight_of_limit = 20;
constexpr double high_quantile = 0.9;

struct Sample {
  double seconds;
  double weight;
};

Duration scaled(Duration time, double factor) { return from_seconds(in_seconds(time) * factor); }

bool matches(const JobTraits& left, const JobTraits& right) {
  return left.program == right.program && left.shape == right.shape && left.time_limit == right.time_limit;
}

/// How much an earlier run says about a job, if `newer` runs that count have ended since.
double relevance(const JobTraits& run, const JobTraits& job, std::size_t newer) {
  const double minutes_apart = std::abs(in_seconds(job.submitted - run.submitted)) / 60;
  return std::pow(static_cast<double>(newer + 1), -0.5) * std::pow(1 + minutes_apart, -0.1) *
         (run.time_limit == job.time_limit ? 20 : 1) * (run.shape == job.shape ? 3 : 1) *
         (run.program == job.program ? 10 : 1);
}

std::vector<Sample> sorted_samples(std::span<const RunHistory::Run> runs, const JobTraits& job,
                                   Duration limit) {
  std::vector<Sample> samples;
  std::size_t newer = 0;
  std::size_t matching = 0;
  bool has_program = false;
  for (auto run = runs.rbegin(); run != runs.rend() && matching < matching_runs; ++run) {
    const bool is_match = matches(run->job, job);
    // Runs of the program are never all crowded out by those of others.
    const bool is_first_of_program = run->job.program == job.program && !std::exchange(has_program, true);
    if (!is_match && !is_first_of_program && newer >= latest_runs) continue;
    matching += is_match ? 1 : 0;
    const double weight = relevance(run->job, job, newer++);
    samples.push_back({in_seconds(std::min(run->run_time, limit)), weight});
    if (!job.time_limit || !run->job.time_limit || job.time_limit == run->job.time_limit) continue;
    // The job may also use the same part of its limit as that run did of another.
    const double used = in_seconds(run->run_time) / in_seconds(std::max(*run->job.time_limit, run->run_time));
    samples.push_back({in_seconds(std::max(scaled(limit, used), shortest_run)), weight});
  }
  if (job.time_limit) samples.push_back({in_seconds(limit), weight_of_limit});
  std::ranges::sort(samples, {}, &Sample::seconds);
  return samples;
}

/// The sample that is closest to the others, where closeness is the lesser of two times over the greater.
double most_accurate(std::span<const Sample> sorted) {
  double below = 0;
  double above = 0;
  for (const Sample& sample : sorted) above += sample.weight / sample.seconds;
  std::pair<double, double> best;
  for (const Sample& sample : sorted) {
    best = std::max(best, {below / sample.seconds + above * sample.seconds, sample.seconds});
    below += sample.weight * sample.seconds;
    above -= sample.weight / sample.seconds;
  }
  return best.second;
}

double quantile(std::span<const Sample> sorted, double share) {
  double left = 0;
  for (const Sample& sample : sorted) left += share * sample.weight;
  for (const Sample& sample : sorted) {
    left -= sample.weight;
    if (left <= 0) return sample.seconds;
  }
  return sorted.back().seconds;
}

/// The factor by which a run may well lie outside what so few runs have shown.
double doubt(double runs) { return 1.1 + 1 / runs; }

}  // namespace

Prediction Prediction::after(Duration progress) const {
  if (progress <= low) return *this;
  const Duration longer = scaled(progress, 1.5);
  if (progress >= high) return {Basis::guess, progress, longer, 4 * progress};
  return {basis, progress, progress < best ? best : std::min(longer, high), high};
}

void RunHistory::record(const JobTraits& job, Duration run_time) {
  if (runs_.size() >= capacity) runs_.erase(runs_.begin());
  runs_.push_back({job, std::max(run_time, shortest_run)});
}

Prediction RunHistory::predict(const JobTraits& job) const {
  const Duration limit = std::max(job.time_limit.value_or(Duration::max()), shortest_run);
  Duration shortest = limit;
  double runs = 0;
  for (const Run& run : runs_) {
    if (run.job.program != job.program) continue;
    shortest = std::min(shortest, run.run_time);
    ++runs;
  }
  // Other programs say too little to bid by.
  if (runs == 0) return job.time_limit ? Prediction{Basis::time_limit, {}, limit, limit} : Prediction();
  const std::vector<Sample> samples = sorted_samples(runs_, job, limit);
  const double best = most_accurate(samples);
  const double high = std::max(best, quantile(samples, high_quantile)) * doubt(runs);
  return {Basis::history, from_seconds(std::min(best, in_seconds(shortest)) / doubt(runs)),
          from_seconds(best), std::min(limit, from_seconds(high))};
}

void RunTally::add(Duration run_time, std::uint64_t tasks) {
  if (tasks == 0) return;
  const double seconds = in_seconds(std::max(run_time, shortest_run));
  const double deviation = seconds - mean;
  count += tasks;
  mean += deviation * static_cast<double>(tasks) / static_cast<double>(count);
  squares += deviation * (seconds - mean) * static_cast<double>(tasks);
}

Prediction RunTally::refine(const Prediction& prior) const {
  if (count == 0) return prior;
  const auto runs = static_cast<double>(count);
  const double deviation = std::sqrt(std::max(squares, 0.0) / runs);
  // The low end judges all the remaining tasks together, so it is that of the mean.
  return {Basis::own_tasks, from_seconds(mean / (doubt(runs) + deviation / mean)), from_seconds(mean),
          from_seconds((mean + deviation) * doubt(runs))};
}

}  // namespace souk
