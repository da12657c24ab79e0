#include "tools/sim/routing/topology.hpp"

#include <fmt/format.h>
#include <igraph.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <set>

#include "platform/core/error.hpp"

namespace souk::sim {
namespace {

constexpr double earth_radius_km = 6371;
constexpr double km_a_second = 200'000;
constexpr Duration equipment_delay = 500us;
constexpr igraph_integer_t max_sites = 1000;

/// From the centre of the earth.
using Direction = std::array<double, 3>;
/// Parallel links count once.
using Edges = std::set<std::pair<std::size_t, std::size_t>>;

thread_local std::string first_complaint;

void note_complaint(const char* reason, const char* /*file*/, int /*line*/, igraph_error_t /*code*/) {
  if (first_complaint.empty()) first_complaint = reason;
  IGRAPH_FINALLY_FREE();
}

std::optional<Direction> direction_of(const igraph_t& graph, igraph_integer_t site) {
  const auto angle = [&](const char* name) {
    const bool is_there = igraph_cattribute_has_attr(&graph, IGRAPH_ATTRIBUTE_VERTEX, name);
    return is_there ? igraph_cattribute_VAN(&graph, name, site) * std::numbers::pi / 180 : NAN;
  };
  const double latitude = angle("Latitude");
  const double longitude = angle("Longitude");
  if (!std::isfinite(latitude + longitude)) return std::nullopt;
  return Direction{std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
                   std::sin(latitude)};
}

void place_the_rest(std::vector<std::optional<Direction>>& sites, const Edges& edges) {
  for (bool progressed = true; progressed;) {
    progressed = false;
    const std::vector<std::optional<Direction>> known = sites;
    const auto pull = [&](std::size_t site, std::size_t neighbour) {
      if (known[site] || !known[neighbour]) return;
      Direction sum = sites[site].value_or(Direction{});
      std::ranges::transform(sum, known[neighbour].value_or(sum), sum.begin(), std::plus());
      sites[site] = sum;
      progressed = true;
    };
    for (const auto& [from, to] : edges) {
      pull(from, to);
      pull(to, from);
    }
  }
}

Duration delay_between(const Direction& from, const Direction& to) {
  const double lengths = std::hypot(from[0], from[1], from[2]) * std::hypot(to[0], to[1], to[2]);
  const double cosine = lengths > 0 ? (from[0] * to[0] + from[1] * to[1] + from[2] * to[2]) / lengths : 1;
  return equipment_delay +
         from_seconds(std::acos(std::clamp(cosine, -1.0, 1.0)) * earth_radius_km / km_a_second);
}

void keep_largest_piece(Topology& topology) {
  const Topology::Delays paths = topology.shortest(std::vector(topology.size(), true));
  const auto out_of_reach = [](const auto& row) { return std::ranges::count_if(row, std::logical_not()); };
  const auto& reach = *std::ranges::min_element(paths, {}, out_of_reach);
  topology.left_out = out_of_reach(reach);
  for (auto site = std::ssize(reach) - 1; site >= 0; --site) {
    if (reach[site]) continue;
    topology.links.erase(topology.links.begin() + site);
    for (auto& row : topology.links) row.erase(row.begin() + site);
  }
}

}  // namespace

Topology::Delays Topology::shortest(const std::vector<bool>& passable) const {
  Delays best = links;
  for (std::size_t site = 0; site < size(); ++site) best[site][site] = 0s;
  for (std::size_t via = 0; via < size(); ++via) {
    for (std::size_t from = 0; from < size() && passable[via]; ++from) {
      const std::optional<Duration> first = best[from][via];
      for (std::size_t to = 0; to < size() && first; ++to) {
        const std::optional<Duration> second = best[via][to];
        if (second) best[from][to] = std::min(best[from][to].value_or(Duration::max()), *first + *second);
      }
    }
  }
  return best;
}

Topology parse_topology(const std::string& file, std::string text) {
  igraph_set_attribute_table(&igraph_cattribute_table);
  igraph_set_error_handler(note_complaint);
  igraph_set_warning_handler(igraph_warning_handler_ignore);
  first_complaint.clear();
  text += '\n';
  const std::size_t mark = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(fmemopen(&text[mark], text.size() - mark, "r"), fclose);
  igraph_t graph;
  if (igraph_read_graph_gml(&graph, stream.get()) != IGRAPH_SUCCESS) {
    throw Error(Fault::input, fmt::format("{} is not a GML network: {}", file, first_complaint));
  }
  const std::unique_ptr<igraph_t, void (*)(igraph_t*)> owner(&graph, igraph_destroy);
  if (igraph_vcount(&graph) == 0 || igraph_vcount(&graph) > max_sites) {
    throw Error(Fault::input, fmt::format("{} has {} sites; give a network of 1 to {}", file,
                                          igraph_vcount(&graph), max_sites));
  }
  std::vector<std::optional<Direction>> sites;
  for (igraph_integer_t site = 0; site < igraph_vcount(&graph); ++site)
    sites.push_back(direction_of(graph, site));
  Edges edges;
  for (igraph_integer_t edge = 0; edge < igraph_ecount(&graph); ++edge)
    edges.insert(std::minmax(IGRAPH_FROM(&graph, edge), IGRAPH_TO(&graph, edge)));
  place_the_rest(sites, edges);
  Topology topology{Topology::Delays(sites.size(), Topology::Delays::value_type(sites.size()))};
  for (const auto& [from, to] : edges) {
    topology.links[from][to] = topology.links[to][from] =
        delay_between(sites[from].value_or(Direction{}), sites[to].value_or(Direction{}));
  }
  topology.unplaced = std::ranges::count_if(sites, std::logical_not());
  keep_largest_piece(topology);
  return topology;
}

}  // namespace souk::sim
