// What a router knows of a node or of a whole cluster.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "platform/core/fields.hpp"

namespace souk {

using Labels = std::map<std::string, std::string>;

/// What one task needs of a node, as far as a summary can tell.
struct Requirements {
  std::uint32_t cpus = 1;
  std::uint64_t memory = 0;
  Labels labels;
  std::uint32_t gpus = 0;
  SOUK_FIELDS(cpus, memory, labels, gpus)
  bool operator==(const Requirements&) const = default;
};

/// The most of each that some node has, though perhaps not the same node.
struct Largest {
  std::uint32_t cpus = 0;
  std::uint64_t memory = 0;
  std::uint32_t gpus = 0;
  SOUK_FIELDS(cpus, memory, gpus)
  bool operator==(const Largest&) const = default;

  bool covers(const Largest& other) const {
    return cpus >= other.cpus && memory >= other.memory && gpus >= other.gpus;
  }
};

struct Summary {
  static constexpr std::size_t max_labels = 256;

  /// Only nodes that are on sale count.
  std::uint32_t nodes = 0;
  std::uint32_t free_cores = 0;
  double lowest_price = 0;
  Largest largest;
  /// Among the nodes that carry each label, by a hash of it.
  std::map<std::uint32_t, Largest> labels;
  /// There were too many labels to list, so any may be present.
  bool has_more_labels = false;
  SOUK_FIELDS(nodes, free_cores, lowest_price, largest, labels, has_more_labels)
  bool operator==(const Summary&) const = default;

  static Summary of_node(const Largest& capacity, const Labels& labels);
  void add(const Summary& other);
  /// Never false if some node fits. It may be true although no single node has everything.
  bool may_fit(const Requirements& requirements) const;
  /// Whether a request that found nothing to its liking in `before` should look again.
  bool improves_on(const Summary& before) const;
  /// Other changes wait for the next refresh.
  bool is_news_after(const Summary& before) const { return improves_on(before) || before.improves_on(*this); }
};

}  // namespace souk
