// Measures how a wide grid finds nodes and reaches them.
#pragma once

#include "tools/sim/routing/wide_grid.hpp"

namespace souk::sim {

struct QueryFigures {
  std::size_t with_match = 0;
  /// Of those with a match among the living. Each is sent once, with no retry.
  double found_share = 1;
  /// Offers from nodes that do not fit; and found nodes that then could not be reached.
  std::size_t wrong = 0;
  std::size_t unreached = 0;
  /// Routers between buyer and node, less any dead end that the request backed out of.
  std::size_t hops_max = 0;
  double hops_mean = 0;
  /// Packets on links, for everything from the request to the offer.
  double messages_per_query = 0;
  /// A message's measured delay over the least possible: for all pairs, and for those that need relays.
  double stretch_mean = 1;
  double relayed_stretch_mean = 1;
};

struct TableFigures {
  std::uint64_t entries_max = 0;
  std::uint32_t levels = 0;
  std::size_t routers = 0;
  std::size_t tops = 0;
};

QueryFigures run_queries(WideGrid& grid, std::size_t count);
TableFigures read_tables(WideGrid& grid);
/// Packets a second for each node, while nothing is asked.
double measure_upkeep(WideGrid& grid);
/// Crashes that share of the nodes, drawn at random. Returns how many of them were routers.
std::size_t kill_nodes(WideGrid& grid, double share);

}  // namespace souk::sim
