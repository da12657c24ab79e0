// Clusters are named by paths, such as eu/lab1. The empty path is the whole grid, at depth 0.
#pragma once

#include <algorithm>
#include <string_view>

namespace souk {

inline constexpr std::size_t max_cluster_depth = 8;

inline std::size_t depth_of(std::string_view path) {
  return path.empty() ? 0 : 1 + static_cast<std::size_t>(std::ranges::count(path, '/'));
}

/// The cluster at `depth` that `path` lies in.
inline std::string_view ancestor_of(std::string_view path, std::size_t depth) {
  std::size_t end = 0;
  for (std::size_t level = 0; level < depth && end < path.size(); ++level) end = path.find('/', end + 1);
  return path.substr(0, end);
}

inline bool lies_in(std::string_view path, std::string_view cluster) {
  return ancestor_of(path, depth_of(cluster)) == cluster;
}

}  // namespace souk
