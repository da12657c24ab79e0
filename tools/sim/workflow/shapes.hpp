// Made-up workflows of any size.
#pragma once

#include <array>
#include <string_view>

#include "agents/planning/workflow/terms.hpp"

namespace souk::sim {

enum class Shape : std::uint8_t {
  /// One task feeds all but the last, which reads what they write.
  wide,
  /// Four chains, which now and then read from each other.
  deep,
  /// Each task reads up to three files, from anywhere before it.
  random,
  /// Short chains that share a reference file, gathered by a tree.
  pipelines,
  /// Layers in which each task reads from its neighbours in the layer before.
  mesh,
};
constexpr std::array<std::string_view, 5> shape_names{"wide", "deep", "random", "pipelines", "mesh"};

/// Tasks take 1 to 19 seconds, and write one file each of `mean_bytes` on average. Inputs are on node 0.
planning::Dag make_dag(Shape shape, std::uint32_t tasks, double mean_bytes, std::uint64_t seed);

}  // namespace souk::sim
