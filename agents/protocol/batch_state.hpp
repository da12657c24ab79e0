// What a gateway tells of the batch system that it sells.
#pragma once

#include "agents/job/needs.hpp"
#include "market/rate.hpp"

namespace souk {

/// How a problem begins that the gateway's options are the cause of.
inline constexpr std::string_view about_pilots = "starts pilots";

struct BatchState {
  std::string system;
  /// Why it would start no pilot for the tasks that were asked about.
  std::string problem;
  /// What one pilot sells, and the longest task that a new one takes.
  Capacity pilot;
  Duration longest_task{};
  std::uint32_t cores = 0;
  std::uint32_t free_cores = 0;
  /// From a pilot's submission until it takes work.
  Duration wait{};
  std::uint32_t queued = 0;
  std::uint32_t running = 0;
  std::uint32_t limit = 0;
  /// The batch system's reason for keeping a pilot queued.
  std::string delay;
  /// The latest failure, until a pilot runs a task again.
  std::string error;
  Duration retry_in{};
  double floor = 0;
  /// On one pilot, of the account that was asked about.
  Rate default_bid;
  SOUK_FIELDS(system, problem, pilot, longest_task, cores, free_cores, wait, queued, running, limit, delay,
              error, retry_in, floor, default_bid)

  /// In credits an hour.
  double floor_for(const Requirements& task) const { return floor * pilot.weight_of(task.cpus, task.memory); }
  bool is_paid_by(const Requirements& task, const std::optional<Rate>& bid) const {
    return bid.value_or(default_bid) >= Rate::of_credits(floor_for(task));
  }
};

}  // namespace souk
