// Some days of bookings on a grid whose nodes fail.
//
// Every decision is made by the diaries, pools and bookings of market/reservation, as on a real grid. What is
// modelled is the rest: messages arrive at once or, to a node that is down, not at all, and no task runs.
#pragma once

#include "market/reservation/terms.hpp"

namespace souk::sim {

struct SeasonFigures {
  std::uint64_t requests = 0;
  std::uint64_t accepted = 0;
  std::uint64_t claimed = 0;
  std::uint64_t broken = 0;
  double accepted_core_hours = 0;
  /// Of the cores that can be booked, under bookings that were honoured.
  double utilisation = 0;
  double demand_over_capacity = 0;
  double down_share = 0;
  /// Parts that moved to another node, how many of them had a backup, and the mean time until their work
  /// could go on.
  std::uint64_t moves = 0;
  std::uint64_t moves_to_backups = 0;
  double seconds_lost_a_move = 0;
  /// Net of forfeits, for each core-hour that was sold: the quarters of the nodes that fail least and most.
  double earnings_of_reliable = 0;
  double earnings_of_unreliable = 0;
};

/// With one seed, all mechanisms meet the same requests, no-shows and failures.
SeasonFigures run_season(std::uint64_t seed, std::size_t nodes, Duration length,
                         const reservation::Mechanisms& mechanisms);

}  // namespace souk::sim
