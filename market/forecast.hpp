// What a host's past says of its future: its outside load, its free memory, and whether it will be up.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "platform/core/fields.hpp"
#include "platform/core/time.hpp"

namespace souk {

/// Nine outcomes in ten should lie from `low` to `high`.
struct Forecast {
  double best = 0;
  double low = 0;
  double high = 0;
  SOUK_FIELDS(best, low, high)
};

/// Forecasts a quantity that is measured at even steps and is never negative. It blends simple rules by how
/// little each has erred of late, and takes its bounds from its own errors. It holds under 2,000 numbers.
class Series {
 public:
  static constexpr std::size_t rule_count = 20;
  /// The leads, in steps, at which the rules are scored.
  static constexpr std::array<std::size_t, 5> scored_leads{1, 3, 12, 72, 288};

  void add(double value);
  /// For steps that were not measured. They keep the cycles in phase, and are not scored.
  void skip(std::size_t steps);
  bool empty() const { return values_.empty(); }
  /// For the value that comes `lead` steps after the last, which is at least 1. Until enough errors are
  /// known, the bounds are 0 and `ceiling`.
  Forecast ahead(std::size_t lead, double ceiling = std::numeric_limits<double>::infinity()) const;

  SOUK_FIELDS(values_, scores_)

 private:
  struct Score {
    std::array<double, rule_count> losses{};
    std::vector<double> errors;
    SOUK_FIELDS(losses, errors)
  };

  void append(double value);

  std::vector<double> values_;
  std::array<Score, scored_leads.size()> scores_;
};

/// How long a node stays up, and then down, on average. The defaults are what a new node is taken for.
struct Reliability {
  Duration mean_up = 7 * 24h;
  Duration mean_down = 1h;
  SOUK_FIELDS(mean_up, mean_down)

  /// The chance that a node which is up now will be up `lead` from now, and then stay up for `span`.
  double chance_up(Duration lead, Duration span) const;
};

/// A node's record of being up. What happened a month ago counts for about a third.
class Attendance {
 public:
  void add_time_up(Duration time);
  void add_outage(Duration length);
  Reliability reliability() const;

  SOUK_FIELDS(seconds_up_, seconds_down_, outages_)

 private:
  void fade(Duration time);

  double seconds_up_ = 0;
  double seconds_down_ = 0;
  double outages_ = 0;
};

/// A host as it is expected to be at some time.
struct Conditions {
  /// The cores that are kept busy by anything but Souk's tasks.
  Forecast load;
  /// In bytes, counting what Souk's tasks hold as free.
  Forecast free_memory;
  SOUK_FIELDS(load, free_memory)
};

/// A node's forecast, in brief.
struct HostOutlook {
  /// The host's, however many of them the node sells. 0 until the host has been measured.
  std::uint32_t cores = 0;
  Conditions soon;
  Conditions in_an_hour;
  Conditions tomorrow;
  Reliability reliability;
  SOUK_FIELDS(cores, soon, in_an_hour, tomorrow, reliability)

  /// The share of their full speed that tasks on `cpus` cores can soon expect, beside the outside load.
  double pace(std::uint32_t cpus) const;
  /// For choosing a node: its pace times the chance that it outlasts the task. It is coarse, so that noise
  /// does not reorder nodes, and never 0.
  double worth(std::uint32_t cpus, Duration run_time) const;
};

/// All that a node remembers of its host.
class HostRecord {
 public:
  static constexpr Duration sample_interval = 10s;
  /// Samples are averaged over steps of this length, for the forecasts that reach further than one.
  static constexpr Duration step = 5min;

  struct Sample {
    std::uint32_t cores = 0;
    double memory = 0;
    double load = 0;
    double free_memory = 0;
  };

  /// Returns true if the record is worth saving: at the first sample of a run of the node, and of each step.
  /// The time before the first sample since the record was loaded counts as an outage, as does a suspend.
  bool add(WallTime now, const Sample& sample);
  /// For the time `lead` after the last sample, to within a step.
  Conditions ahead(Duration lead) const;
  Reliability reliability() const { return attendance_.reliability(); }
  HostOutlook outlook() const;

  SOUK_FIELDS(load_, free_memory_, attendance_, sampled_at_)

 private:
  /// One quantity, by sample and by step. Only the steps are saved.
  struct Trend {
    Series steps;
    Series samples;
    double sum = 0;
    std::size_t count = 0;
    SOUK_FIELDS(steps, sum, count)

    void add(double value, std::int64_t steps_passed);
    Forecast ahead(Duration lead, double ceiling) const;
  };

  Trend load_;
  Trend free_memory_;
  Attendance attendance_;
  WallTime sampled_at_;
  Sample latest_;
};

}  // namespace souk
