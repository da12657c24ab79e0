// What a router knows of a node or of a whole cluster.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "platform/core/fields.hpp"

namespace souk {

using Labels = std::map<std::string, std::string>;

/// What one task needs of a node, as far as a summary can tell.
struct Requirements {
  std::uint32_t cpus = 1;
  std::uint64_t memory = 0;
  Labels labels;
  SOUK_FIELDS(cpus, memory, labels)
  bool operator==(const Requirements&) const = default;
};

struct Summary {
  static constexpr std::size_t max_labels = 256;

  /// Only nodes that are on sale count.
  std::uint32_t nodes = 0;
  std::uint32_t free_cores = 0;
  std::uint32_t most_cpus = 0;
  std::uint64_t most_memory = 0;
  double lowest_price = 0;
  std::set<std::pair<std::string, std::string>> labels;
  /// There were too many labels to list, so any may be present.
  bool has_more_labels = false;
  SOUK_FIELDS(nodes, free_cores, most_cpus, most_memory, lowest_price, labels, has_more_labels)
  bool operator==(const Summary&) const = default;

  void add(const Summary& other);
  /// Never false if some node fits. It may be true although no single node has everything.
  bool may_fit(const Requirements& requirements) const;
  /// Whether a request that found nothing to its liking in `before` should look again.
  bool improves_on(const Summary& before) const;
};

}  // namespace souk
