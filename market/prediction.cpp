#include "market/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace souk {
namespace {

constexpr Duration shortest_run = 1ms;
/// How many of the latest runs count, and how many more of those that are just like the job.
constexpr std::size_t latest_runs = 16;
constexpr std::size_t matching_runs = 24;
constexpr double low_quantile = 0.02;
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
  return std::pow(static_cast<double>(newer + 1), -0.6) * std::pow(1 + minutes_apart, -0.25) *
         (run.time_limit == job.time_limit ? 20 : 1) * (run.shape == job.shape ? 3 : 1) *
         (run.program == job.program ? 10 : 1);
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
  std::vector<Sample> samples;
  std::size_t matching = 0;
  double of_program = 0;
  for (auto run = runs_.rbegin(); run != runs_.rend() && matching < matching_runs; ++run) {
    const bool is_match = matches(run->job, job);
    if (!is_match && samples.size() >= latest_runs) continue;
    matching += is_match ? 1 : 0;
    of_program += run->job.program == job.program ? 1 : 0;
    double seconds = in_seconds(std::min(run->run_time, limit));
    double weight = relevance(run->job, job, samples.size());
    if (job.time_limit && run->job.time_limit && job.time_limit != run->job.time_limit) {
      samples.push_back(
          {std::min(1.0, in_seconds(run->run_time) / in_seconds(*run->job.time_limit)) * in_seconds(limit),
           weight * 1});
    }
    samples.push_back({seconds, weight});
  }
  if (of_program == 0) {
    // Other programs say too little to bid by.
    if (!job.time_limit) return {};
    return {Basis::time_limit, {}, limit, limit};
  }
  if (job.time_limit) samples.push_back({in_seconds(limit), 20});
  std::ranges::sort(samples, {}, &Sample::seconds);
  const double best = most_accurate(samples);
  return {
      Basis::history, from_seconds(std::min(best, quantile(samples, low_quantile)) / doubt(of_program)),
      from_seconds(best),
      std::min(limit, from_seconds(std::max(best, quantile(samples, high_quantile)) * doubt(of_program)))};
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
