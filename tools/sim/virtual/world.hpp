// Virtual time: one queue of events and one seed, which together decide everything in a simulation.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tools/sim/virtual/random.hpp"

namespace souk::sim {

/// The time since the world began. No host's clock shows it.
using WorldTime = Duration;

class World {
 public:
  using Action = std::function<void()>;
  using Tallies = std::map<std::string, std::uint64_t, std::less<>>;

  explicit World(std::uint64_t seed) : random_(seed) {}
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  WorldTime now() const { return now_; }
  Random& random() { return random_; }

  /// Actions for one time run in the order they were scheduled. A time in the past stands for now.
  void at(WorldTime time, Action action);
  void after(Duration delay, Action action) { at(now_ + delay, std::move(action)); }

  /// Checks `condition` after each event. Returns false if it does not hold within `limit`.
  bool run_until(const std::function<bool()>& condition, Duration limit);
  void run_for(Duration duration);

  void tally(std::string_view event);
  std::uint64_t count_of(std::string_view event) const;
  const Tallies& tallies() const { return tallies_; }
  std::function<void(std::string_view)> on_tally;
  /// Running one more throws, so that a storm of messages ends a simulation and does not hang it.
  std::uint64_t max_events = std::numeric_limits<std::uint64_t>::max();

  /// Mixes a fact into the digest.
  void note(std::uint64_t fact) { digest_ = scramble(digest_ + fact + 1); }
  /// Covers the time of each event and all that was noted, so a faithful replay ends with the same one.
  std::uint64_t digest() const { return digest_; }
  std::uint64_t events_run() const { return events_run_; }

 private:
  /// The action is kept elsewhere, so that the heap moves only these few bytes.
  struct Event {
    WorldTime time;
    std::uint64_t order;
    std::size_t slot;

    auto operator<=>(const Event&) const = default;
  };

  bool run_next(WorldTime end);

  WorldTime now_{};
  Random random_;
  std::vector<Event> events_;
  std::vector<Action> actions_;
  std::vector<std::size_t> free_slots_;
  std::uint64_t events_scheduled_ = 0;
  std::uint64_t events_run_ = 0;
  std::uint64_t digest_ = 0;
  Tallies tallies_;
};

/// Schedules actions for a part that may crash: those still waiting when it is destroyed never run.
class Agenda {
 public:
  explicit Agenda(World& world) : world_(world) {}
  Agenda(const Agenda&) = delete;
  Agenda& operator=(const Agenda&) = delete;

  template <class Action>
  void after(Duration delay, Action action) {
    world_.after(delay, [alive = std::weak_ptr(alive_), action = std::move(action)]() mutable {
      if (!alive.expired()) action();
    });
  }

 private:
  World& world_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

/// Rings once, at the earliest time asked for since it last rang.
class Alarm {
 public:
  static constexpr WorldTime unset = WorldTime::max();

  Alarm(World& world, World::Action ring) : world_(world), agenda_(world), ring_(std::move(ring)) {}

  void ring_by(WorldTime time);

 private:
  World& world_;
  Agenda agenda_;
  World::Action ring_;
  WorldTime due_ = unset;
  /// The times with an event in the queue, latest first. Each is used again, so that none is queued twice.
  std::vector<WorldTime> queued_;
};

}  // namespace souk::sim
