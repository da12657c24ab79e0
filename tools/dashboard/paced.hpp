// An answer that is fetched again only so often that fetching takes a small share of the time.
#pragma once

#include <algorithm>
#include <utility>

#include "platform/core/time.hpp"

namespace souk::dashboard {

template <class Answer>
class Paced {
 public:
  /// Whatever `fetch` throws leaves it to be fetched the next time.
  template <class Fetch>
  const Answer& get(const Clock& clock, Fetch&& fetch) {
    const Instant began = clock.now();
    if (began < stale_at_) return answer_;
    answer_ = fetch();
    fetched_at_ = clock.now();
    // One slow answer may have waited for a lost node, and says little of the cost.
    const Duration cost = fetched_at_ - began;
    const Duration usual_cost = std::min(cost, std::exchange(last_cost_, cost));
    stale_at_ = fetched_at_ + std::clamp(rest_for_each_unit * usual_cost, shortest_rest, longest_rest);
    return answer_;
  }

  Instant fetched_at() const { return fetched_at_; }

 private:
  static constexpr int rest_for_each_unit = 100;
  static constexpr Duration shortest_rest = 500ms;
  static constexpr Duration longest_rest = 20s;

  Answer answer_{};
  Instant fetched_at_;
  Instant stale_at_;
  Duration last_cost_{};
};

}  // namespace souk::dashboard
