#include <fmt/format.h>

#include "platform/membership/membership_agent.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/client/user_files.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/report.hpp"
#include "tools/sim/routing/survey.hpp"

namespace souk::sim {
namespace {

constexpr std::size_t max_file_bytes = 16 << 20;
constexpr Duration boot_time = 8s;
constexpr Duration settling_time = 18s;

Json recover(WideGrid& grid, std::uint64_t percent, std::size_t queries) {
  const Duration lease = NodeProfile().lease;
  const std::size_t routers = kill_nodes(grid, static_cast<double>(percent) / 100);
  const WorldTime killed_at = grid.world().now();
  Json rounds = Json::array();
  // Rounds go on until one finds everything, or the next would end later than two leases after the kill.
  for (Duration after = lease / 2; after < 2 * lease; after += lease / 3) {
    grid.world().run_for(killed_at + after - grid.world().now());
    const QueryFigures figures = run_queries(grid, queries);
    rounds.push_back({{"seconds_after", in_seconds(after)}, {"found_share", figures.found_share}});
    if (figures.found_share == 1) break;
  }
  return {{"percent", percent}, {"routers", routers}, {"rounds", rounds}};
}

int routing(const Arguments& arguments) {
  const std::string& file = arguments.operands.front();
  const std::uint64_t nodes =
      parse_count("--nodes", arguments.value("nodes").value_or("1000"), 2, max_grid_size);
  const std::uint64_t queries =
      parse_count("--queries", arguments.value("queries").value_or("1000"), 1, 100'000);
  const std::uint64_t percent = parse_count("--kill", arguments.value("kill").value_or("0"), 0, 90);
  const Topology topology = parse_topology(file, read_user_file(file, max_file_bytes));
  if (topology.left_out > 0) {
    notice(fmt::format("{} is in pieces; using the largest, which leaves out {}", file,
                       count_of(topology.left_out, "site")));
  }
  if (topology.unplaced > topology.left_out)
    notice(file + " gives no Latitude and Longitude, so all links have the same delay");
  WideGrid grid(seed_of(arguments), topology, nodes, boot_time);
  grid.world().run_for(boot_time + settling_time);
  const double upkeep = measure_upkeep(grid);
  const QueryFigures figures = run_queries(grid, queries);
  const TableFigures tables = read_tables(grid);
  Json report{{"nodes", nodes},
              {"queries", queries},
              {"queries_with_match", figures.with_match},
              {"found_share", figures.found_share},
              {"wrong_offers", figures.wrong},
              {"unreached", figures.unreached},
              {"stretch_mean", figures.stretch_mean},
              {"relayed_stretch_mean", figures.relayed_stretch_mean},
              {"hops_mean", figures.hops_mean},
              {"hops_max", figures.hops_max},
              {"table_max", tables.entries_max},
              {"levels", tables.levels},
              {"routers", tables.routers},
              {"tops", tables.tops},
              {"messages_per_query", figures.messages_per_query},
              // The least that any flood could cost: one message to each other node, and no answers.
              {"flood_messages_per_query", nodes - 1},
              {"upkeep_messages_per_node_second", upkeep}};
  if (percent > 0) report["killed"] = recover(grid, percent, queries);
  print_report(arguments, report);
  return 0;
}

}  // namespace

Command routing_command() {
  return {
      .name = "routing",
      .group = "Experiments",
      .summary = "Spread nodes over a real network, and measure how requests find them",
      .operands = Operands::one,
      .operand_name = "TOPOLOGY.gml",
      .options = {{"nodes", "N", "How many nodes (default 1000)"},
                  {"queries", "N", "How many requests (default 1000)"},
                  {"kill", "PERCENT", "Then kill that share of the nodes at once, and measure the recovery"},
                  {"seed", "N", "The seed (default 1)"},
                  json_option()},
      .run = routing};
}

}  // namespace souk::sim
