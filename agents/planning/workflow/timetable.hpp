// When the cores of one node are taken, in a plan that is being drawn up.
#pragma once

#include <algorithm>
#include <vector>

#include "agents/planning/workflow/terms.hpp"

namespace souk::planning {

class Timetable {
 public:
  explicit Timetable(std::uint32_t cores) : free_at_(cores, 0) {}

  Seconds first_free() const { return free_at_.front(); }

  Seconds earliest_start(Seconds ready, Seconds length, std::uint32_t cores) const {
    const auto gap = find_gap(ready, length, cores);
    return std::max(ready, gap == gaps_.end() ? free_at_[cores - 1] : gap->from);
  }

  /// Returns the start.
  Seconds book(Seconds ready, Seconds length, std::uint32_t cores) {
    const Seconds start = earliest_start(ready, length, cores);
    if (const auto found = find_gap(ready, length, cores); found != gaps_.end()) {
      const Gap gap = *found;
      gaps_.erase(found);
      keep({gap.from, start});
      keep({start + length, gap.to});
      return start;
    }
    keep({first_free(), start});
    const auto taken = free_at_.begin() + cores;
    std::fill(free_at_.begin(), taken, start + length);
    std::rotate(free_at_.begin(), taken, std::upper_bound(taken, free_at_.end(), start + length));
    return start;
  }

 private:
  /// A time in which one core is idle.
  struct Gap {
    Seconds from = 0;
    Seconds to = 0;
  };
  static constexpr std::size_t most_gaps = 8;

  std::vector<Gap>::const_iterator find_gap(Seconds ready, Seconds length, std::uint32_t cores) const {
    if (cores > 1 || first_free() <= ready) return gaps_.end();
    return std::ranges::find_if(gaps_,
                                [&](const Gap& gap) { return std::max(ready, gap.from) + length <= gap.to; });
  }
  void keep(Gap gap) {
    if (gap.to <= gap.from) return;
    gaps_.insert(std::ranges::upper_bound(gaps_, gap.from, {}, &Gap::from), gap);
    if (gaps_.size() > most_gaps)
      gaps_.erase(std::ranges::min_element(gaps_, {}, [](Gap kept) { return kept.to - kept.from; }));
  }

  /// Both are in order of time.
  std::vector<Seconds> free_at_;
  std::vector<Gap> gaps_;
};

}  // namespace souk::planning
