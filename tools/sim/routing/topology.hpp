// A real network's sites and links, with delays from distance.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/core/time.hpp"

namespace souk::sim {

struct Topology {
  /// For each pair of sites, the delay of the shortest link between them, if there is one.
  using Delays = std::vector<std::vector<std::optional<Duration>>>;
  Delays links;
  /// Sites that were cut off from the largest piece, and sites with no coordinates anywhere in their piece.
  std::size_t left_out = 0;
  std::size_t unplaced = 0;

  std::size_t size() const { return links.size(); }
  /// The shortest delays between all sites, by paths that pass only through sites for which `passable` is
  /// true.
  Delays shortest(const std::vector<bool>& passable) const;
};

/// Light in fibre, and half a millisecond for each link's equipment. A site without coordinates is put among
/// its neighbours. Throws Error if the text is not GML.
Topology parse_topology(const std::string& file, std::string text);

}  // namespace souk::sim
