// An answer that is fetched again only so often that fetching takes a small share of the time.
#pragma once

#include <algorithm>
#include <exception>
#include <utility>

#include "platform/core/error.hpp"
#include "platform/core/time.hpp"

namespace souk::dashboard {

inline constexpr Duration rest_if_cheap = 1s;
inline constexpr Duration rest_if_dear = 20s;

template <class Answer>
class Paced {
 public:
  /// A far or busy node makes a cheap question look dear, so the caller limits the rest.
  /// An Error is kept as an answer is, and thrown again.
  template <class Fetch>
  const Answer& get(Duration most_rest, Fetch&& fetch) {
    if (clock_.now() >= stale_at_) refresh(most_rest, fetch);
    if (failure_) std::rethrow_exception(failure_);
    return answer_;
  }

  Instant fetched_at() const { return fetched_at_; }

 private:
  static constexpr int rest_for_each_unit = 100;
  static constexpr Duration shortest_rest = 500ms;

  template <class Fetch>
  void refresh(Duration most_rest, Fetch& fetch) {
    const Instant began = clock_.now();
    try {
      answer_ = fetch();
      failure_ = nullptr;
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
    fetched_at_ = clock_.now();
    // One slow answer may have waited for a node that has just gone, and says little of the cost.
    const Duration cost = fetched_at_ - began;
    const Duration usual_cost = std::min(cost, std::exchange(last_cost_, cost));
    stale_at_ = fetched_at_ + std::clamp(rest_for_each_unit * usual_cost, shortest_rest,
                                         failure_ ? rest_if_dear : most_rest);
  }

  HostClock clock_;
  Answer answer_{};
  std::exception_ptr failure_;
  Instant fetched_at_;
  Instant stale_at_;
  Duration last_cost_{};
};

}  // namespace souk::dashboard
