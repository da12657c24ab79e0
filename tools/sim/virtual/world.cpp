#include "tools/sim/virtual/world.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace souk::sim {

void World::at(WorldTime time, Action action) {
  if (free_slots_.empty()) {
    free_slots_.push_back(actions_.size());
    actions_.emplace_back();
  }
  const std::size_t slot = free_slots_.back();
  free_slots_.pop_back();
  actions_[slot] = std::move(action);
  events_.push_back({std::max(time, now_), events_scheduled_++, slot});
  std::push_heap(events_.begin(), events_.end(), std::greater<>());
}

/// With no event left before `end`, moves the time there and returns false.
bool World::run_next(WorldTime end) {
  if (events_.empty() || events_.front().time > end) {
    now_ = std::max(now_, end);
    return false;
  }
  std::pop_heap(events_.begin(), events_.end(), std::greater<>());
  const Event event = events_.back();
  events_.pop_back();
  const Action action = std::exchange(actions_[event.slot], nullptr);
  free_slots_.push_back(event.slot);
  now_ = event.time;
  if (++events_run_ > max_events) throw std::runtime_error("events never stop coming");
  note(now_.count());
  action();
  return true;
}

bool World::run_until(const std::function<bool()>& condition, Duration limit) {
  const WorldTime end = now_ + limit;
  while (!condition()) {
    if (!run_next(end)) return condition();
  }
  return true;
}

void World::run_for(Duration duration) {
  run_until([] { return false; }, duration);
}

void World::tally(std::string_view event) {
  auto found = tallies_.find(event);
  if (found == tallies_.end()) found = tallies_.emplace(event, 0).first;
  ++found->second;
  if (on_tally) on_tally(event);
}

std::uint64_t World::count_of(std::string_view event) const {
  const auto found = tallies_.find(event);
  return found == tallies_.end() ? 0 : found->second;
}

void Alarm::ring_by(WorldTime time) {
  due_ = std::min(due_, std::max(time, world_.now()));
  if (due_ == unset || (!queued_.empty() && queued_.back() <= due_)) return;
  queued_.push_back(due_);
  agenda_.after(due_ - world_.now(), [this] {
    queued_.pop_back();
    if (due_ > world_.now()) return ring_by(due_);
    due_ = unset;
    const World::Action ring = ring_;  // a copy, since it may destroy this alarm
    ring();
  });
}

}  // namespace souk::sim
