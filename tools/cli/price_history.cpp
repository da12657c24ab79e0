#include "tools/cli/price_history.hpp"

#include <algorithm>

namespace souk {
namespace {

/// A pause in sampling that is no longer than this leaves no gap.
constexpr Duration longest_hiccup = 3s;

PriceHistory::Reading reading_of(const ClusterTotals& totals) {
  return {static_cast<float>(totals.price()), static_cast<float>(totals.load())};
}

}  // namespace

void PriceHistory::Track::add(Reading sample, std::int64_t steps_passed, const Scale& scale) {
  if (readings.empty()) {
    readings.emplace_back();
  } else if (steps_passed > 0) {
    const Reading between = steps_passed * scale.step <= longest_hiccup ? readings.back() : Reading();
    readings.resize(readings.size() + std::min<std::size_t>(steps_passed - 1, scale.length), between);
    readings.emplace_back();
    while (readings.size() > scale.length) readings.pop_front();
    samples = 0;
  }
  if (!sample.is_known()) return;
  Reading& mean = readings.back();
  if (++samples == 1) mean = sample;
  mean.price += (sample.price - mean.price) / static_cast<float>(samples);
  mean.load += (sample.load - mean.load) / static_cast<float>(samples);
}

void PriceHistory::record(Instant now, const GridView& grid) {
  const Instant before = latest_.value_or(now);
  const auto steps_passed = [&](const Scale& scale) {
    return now.time_since_epoch() / scale.step - before.time_since_epoch() / scale.step;
  };
  if (latest_ && steps_passed(scales.front()) == 0) return;
  latest_ = now;
  std::map<std::string, Tracks> former = std::exchange(series_, {});
  const auto add = [&](const std::string& name, Reading sample) {
    auto kept = former.extract(name);
    Tracks& tracks = kept ? series_.insert(std::move(kept)).position->second : series_[name];
    for (std::size_t scale = 0; scale < scales.size(); ++scale)
      tracks[scale].add(sample, steps_passed(scales[scale]), scales[scale]);
  };
  for (const auto& [name, node] : grid.nodes()) {
    ClusterTotals alone;
    alone.add(node);
    add(name, node.is_lost() ? Reading() : reading_of(alone));
  }
  for (const auto& [path, totals] : grid.clusters())
    add(series_of_cluster(path), totals.cpus > 0 ? reading_of(totals) : Reading());
}

const std::deque<PriceHistory::Reading>& PriceHistory::readings(const std::string& series,
                                                                std::size_t scale) const {
  static const std::deque<Reading> none;
  const auto found = series_.find(series);
  return found == series_.end() ? none : found->second.at(scale).readings;
}

}  // namespace souk
