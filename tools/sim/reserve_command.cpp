#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/report.hpp"
#include "tools/sim/reserve/season.hpp"

namespace souk::sim {
namespace {

using reservation::Mechanisms;

Mechanisms mechanisms_of(const Arguments& arguments) {
  const std::string policy = arguments.value("policy").value_or("pool");
  if (policy != "pool" && policy != "strict")
    throw Error(Fault::input, fmt::format("--policy needs pool or strict, not '{}'", policy));
  Mechanisms on = policy == "pool" ? Mechanisms{} : Mechanisms{false, false, false, false};
  const std::map<std::string, bool*> switches{{"overbooking", &on.overbooking},
                                              {"standby", &on.standby},
                                              {"backups", &on.backups},
                                              {"incentives", &on.incentives}};
  for (const std::string option : {"with", "without"}) {
    for (const std::string& name : arguments.values(option)) {
      if (!switches.contains(name)) {
        throw Error(
            Fault::input,
            fmt::format("--{} needs overbooking, standby, backups or incentives, not '{}'", option, name));
      }
      *switches.at(name) = option == "with";
    }
  }
  return on;
}

double share_of(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

int reserve(const Arguments& arguments) {
  const Mechanisms mechanisms = mechanisms_of(arguments);
  const std::uint64_t nodes = parse_count("--nodes", arguments.value("nodes").value_or("200"), 4, 512);
  const std::uint64_t days = parse_count("--days", arguments.value("days").value_or("2"), 1, 30);
  const SeasonFigures figures =
      run_season(seed_of(arguments), nodes, static_cast<std::int64_t>(days) * 24h, mechanisms);
  print_report(arguments, {{"honoured_share", 1 - share_of(figures.broken, figures.claimed)},
                           {"accepted_share", share_of(figures.accepted, figures.requests)},
                           {"utilisation", figures.utilisation},
                           {"requests", figures.requests},
                           {"accepted", figures.accepted},
                           {"accepted_core_hours", figures.accepted_core_hours},
                           {"claimed", figures.claimed},
                           {"broken", figures.broken},
                           {"moves", figures.moves},
                           {"moves_to_backups", figures.moves_to_backups},
                           {"seconds_lost_a_move", figures.seconds_lost_a_move},
                           {"earnings_of_reliable", figures.earnings_of_reliable},
                           {"earnings_of_unreliable", figures.earnings_of_unreliable},
                           {"demand_over_capacity", figures.demand_over_capacity},
                           {"down_share", figures.down_share}});
  return 0;
}

}  // namespace

Command reserve_command() {
  return {.name = "reserve",
          .group = "Experiments",
          .summary = "Book more cores than there are on nodes that fail, and count the bookings that hold",
          .options = {{"policy", "pool|strict", "With all four mechanisms (the default), or with none"},
                      {"with", "MECHANISM", "Turn on overbooking, standby, backups or incentives", true},
                      {"without", "MECHANISM", "Turn one off", true},
                      {"nodes", "N", "How many nodes (default 200)"},
                      {"days", "N", "How many days are measured (default 2)"},
                      {"seed", "N", "The seed (default 1)"},
                      json_option()},
          .run = reserve};
}

}  // namespace souk::sim
