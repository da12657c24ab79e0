#include "market/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace souk {
namespace {

using Past = std::span<const double>;
using Guesses = std::array<double, Series::rule_count>;

constexpr std::array<std::size_t, 6> mean_windows{1, 2, 4, 8, 16, 48};
constexpr std::array<std::size_t, 4> median_windows{3, 5, 12, 36};
struct Cycle {
  std::size_t period;
  std::size_t turns;
};
/// In steps of five minutes, these are the usual periods of timed jobs, up to an hour, and the day.
constexpr std::array<Cycle, 5> cycles{{{2, 6}, {3, 6}, {6, 6}, {12, 5}, {288, 3}}};
static_assert(mean_windows.size() + median_windows.size() + 2 * cycles.size() == Series::rule_count);

constexpr std::size_t values_kept = 3 * 288 + 1;
/// Of n errors, the k-th from each end leave out 2k in n + 1 of those to come.
constexpr std::size_t errors_a_tail = 20;
constexpr std::size_t errors_kept = 10 * errors_a_tail - 1;
constexpr double loss_kept_a_step = 0.99;
/// A rule that has erred 4% more than the best gets about half its weight.
constexpr double strictness = 16;

constexpr double worth_grades = 5;

constexpr Duration attendance_memory = 30 * 24h;
/// No busy node is this late with a sample.
constexpr Duration shortest_suspend = 2min;

double median(std::vector<double> values, double if_none) {
  if (values.empty()) return if_none;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

/// What the same phase of the last turns held, and the last value plus what those turns changed by since.
std::pair<double, double> follow_cycle(Past past, std::size_t lead, const Cycle& cycle) {
  std::vector<double> levels;
  std::vector<double> changes;
  const std::size_t first_turn = (lead + cycle.period - 1) / cycle.period;
  for (std::size_t turn = first_turn; turn < first_turn + cycle.turns; ++turn) {
    const std::size_t age = turn * cycle.period - lead;
    if (age >= past.size()) break;
    const std::size_t index = past.size() - 1 - age;
    levels.push_back(past[index]);
    if (index >= lead) changes.push_back(past[index] - past[index - lead]);
  }
  return {median(std::move(levels), past.back()), std::max(0.0, past.back() + median(std::move(changes), 0))};
}

Guesses apply_rules(Past past, std::size_t lead) {
  Guesses guesses{};
  std::size_t rule = 0;
  for (const std::size_t window : mean_windows) {
    const Past recent = past.last(std::min(window, past.size()));
    guesses[rule++] = std::accumulate(recent.begin(), recent.end(), 0.0) / recent.size();
  }
  for (const std::size_t window : median_windows) {
    const Past recent = past.last(std::min(window, past.size()));
    guesses[rule++] = median({recent.begin(), recent.end()}, 0);
  }
  for (const Cycle& cycle : cycles) {
    const auto [level, changed] = follow_cycle(past, lead, cycle);
    guesses[rule++] = level;
    guesses[rule++] = changed;
  }
  return guesses;
}

double blend(const Guesses& guesses, const Guesses& losses) {
  const double least = *std::ranges::min_element(losses);
  // Summing differences keeps a constant series exact.
  double difference = 0;
  double weights = 0;
  for (std::size_t rule = 0; rule < guesses.size(); ++rule) {
    const double weight = losses[rule] == least ? 1 : std::pow(least / losses[rule], strictness);
    difference += weight * (guesses[rule] - guesses.front());
    weights += weight;
  }
  return guesses.front() + difference / weights;
}

void push_bounded(std::vector<double>& values, double value, std::size_t most) {
  if (values.size() >= most) values.erase(values.begin());
  values.push_back(value);
}

}  // namespace

void Series::append(double value) { push_bounded(values_, value, values_kept); }

void Series::add(double value) {
  for (std::size_t index = 0; index < scores_.size() && scored_leads[index] <= values_.size(); ++index) {
    const std::size_t lead = scored_leads[index];
    Score& score = scores_[index];
    const Guesses guesses = apply_rules(Past(values_).first(values_.size() - lead + 1), lead);
    push_bounded(score.errors, value - blend(guesses, score.losses), errors_kept);
    for (std::size_t rule = 0; rule < rule_count; ++rule)
      score.losses[rule] = loss_kept_a_step * score.losses[rule] + std::abs(value - guesses[rule]);
  }
  append(value);
}

void Series::skip(std::size_t steps) {
  if (steps >= values_kept) *this = {};
  const std::size_t day = cycles.back().period;
  for (; steps > 0 && !empty(); --steps)
    append(values_.size() >= day ? values_[values_.size() - day] : values_.back());
}

Forecast Series::ahead(std::size_t lead, double ceiling) const {
  if (empty()) return {0, 0, ceiling};
  const std::size_t scored =
      std::lower_bound(scored_leads.begin(), scored_leads.end() - 1, lead) - scored_leads.begin();
  const double best = std::clamp(blend(apply_rules(values_, lead), scores_[scored].losses), 0.0, ceiling);
  Forecast forecast{best, best, best};
  // Errors at a long lead come in streaks and so say little, but it is no surer than a shorter one.
  for (std::size_t index = 0; index <= scored; ++index) {
    std::vector<double> errors = scores_[index].errors;
    const std::size_t rank = (errors.size() + 1) / errors_a_tail;
    if (rank == 0) return {best, 0, ceiling};
    std::ranges::sort(errors);
    forecast.low = std::clamp(best + errors[rank - 1], 0.0, forecast.low);
    forecast.high = std::clamp(best + errors[errors.size() - rank], forecast.high, ceiling);
  }
  return forecast;
}

double Reliability::chance_up(Duration lead, Duration span) const {
  const double stops = 1 / in_seconds(std::max<Duration>(mean_up, 1s));
  const double returns = 1 / in_seconds(std::max<Duration>(mean_down, 1s));
  const double in_the_long_run = returns / (stops + returns);
  const double at_first =
      in_the_long_run + (1 - in_the_long_run) * std::exp(-(stops + returns) * in_seconds(lead));
  return at_first * std::exp(-stops * in_seconds(span));
}

void Attendance::fade(Duration time) {
  const double kept = std::exp(-in_seconds(time) / in_seconds(attendance_memory));
  seconds_up_ *= kept;
  seconds_down_ *= kept;
  outages_ *= kept;
}

void Attendance::add_time_up(Duration time) {
  fade(time);
  seconds_up_ += in_seconds(time);
}

void Attendance::add_outage(Duration length) {
  fade(length);
  seconds_down_ += in_seconds(std::min(length, attendance_memory));
  ++outages_;
}

/// What a new node is taken for counts as one more spell up and down.
Reliability Attendance::reliability() const {
  const Reliability assumed;
  return {from_seconds((seconds_up_ + in_seconds(assumed.mean_up)) / (outages_ + 1)),
          from_seconds((seconds_down_ + in_seconds(assumed.mean_down)) / (outages_ + 1))};
}

/// The kernel shares the cores evenly among all that want them.
double HostOutlook::pace(std::uint32_t cpus) const {
  const double wanted = std::min(cpus, cores) + soon.load.best;
  return cores > 0 && wanted > cores ? cores / wanted : 1;
}

double HostOutlook::worth(std::uint32_t cpus, Duration run_time) const {
  return std::max(1.0, std::round(worth_grades * pace(cpus) * reliability.chance_up(0s, run_time))) /
         worth_grades;
}

void HostRecord::Trend::add(double value, std::int64_t steps_passed) {
  if (steps_passed > 0 && count > 0) {
    steps.add(sum / count);
    steps.skip(steps_passed - 1);
    sum = 0;
    count = 0;
  }
  samples.add(value);
  sum += value;
  ++count;
}

Forecast HostRecord::Trend::ahead(Duration lead, double ceiling) const {
  if (lead >= step && !steps.empty()) return steps.ahead(lead / step, ceiling);
  return samples.ahead(std::max<std::int64_t>(1, lead / sample_interval), ceiling);
}

bool HostRecord::add(WallTime now, const Sample& sample) {
  const bool is_first_of_run = load_.samples.empty();
  const bool has_past = sampled_at_ != WallTime{};
  const Duration gap = has_past ? std::max<Duration>(now - sampled_at_, 0s) : 0s;
  if (has_past && (is_first_of_run || gap >= shortest_suspend)) {
    attendance_.add_outage(gap);
  } else {
    attendance_.add_time_up(gap);
  }
  const std::int64_t steps_passed = now.time_since_epoch() / step - sampled_at_.time_since_epoch() / step;
  load_.add(sample.load, steps_passed);
  free_memory_.add(sample.free_memory, steps_passed);
  sampled_at_ = now;
  latest_ = sample;
  return is_first_of_run || steps_passed > 0;
}

Conditions HostRecord::ahead(Duration lead) const {
  return {load_.ahead(lead, latest_.cores), free_memory_.ahead(lead, latest_.memory)};
}

HostOutlook HostRecord::outlook() const {
  return {latest_.cores, ahead(2min), ahead(1h), ahead(24h), reliability()};
}

}  // namespace souk
