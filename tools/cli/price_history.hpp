// Prices and loads over time, for each node and cluster, in a fixed amount of memory for each.
#pragma once

#include <array>
#include <cmath>
#include <deque>

#include "tools/cli/grid_view.hpp"

namespace souk {

class PriceHistory {
 public:
  /// The means over one step. Both are NaN where nothing is known.
  struct Reading {
    float price = NAN;
    /// The share of the cores in use.
    float load = NAN;
    bool is_known() const { return !std::isnan(price); }
  };
  struct Scale {
    Duration step;
    std::size_t length;
  };
  /// Ten minutes, two hours and a day.
  static constexpr std::array<Scale, 3> scales{{{1s, 600}, {10s, 720}, {120s, 720}}};

  /// A node's series has the node's name, in which there is never a slash.
  static std::string series_of_cluster(const std::string& path) { return '/' + path; }

  /// Takes one sample a second, however often it is called. It forgets what the grid no longer has.
  void record(Instant now, const GridView& grid);
  /// Oldest first. Every series ends with the step that `latest` lies in.
  const std::deque<Reading>& readings(const std::string& series, std::size_t scale) const;
  Instant latest() const { return latest_.value_or(Instant()); }

 private:
  struct Track {
    std::deque<Reading> readings;
    /// How many make up the last reading.
    int samples = 0;

    void add(Reading sample, std::int64_t steps_passed, const Scale& scale);
  };
  using Tracks = std::array<Track, scales.size()>;

  std::map<std::string, Tracks> series_;
  std::optional<Instant> latest_;
};

}  // namespace souk
