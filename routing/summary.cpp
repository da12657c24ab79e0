#include "routing/summary.hpp"

#include <algorithm>

namespace souk {

void Summary::add(const Summary& other) {
  if (other.nodes == 0) return;
  lowest_price = nodes == 0 ? other.lowest_price : std::min(lowest_price, other.lowest_price);
  nodes += other.nodes;
  free_cores += other.free_cores;
  most_cpus = std::max(most_cpus, other.most_cpus);
  most_memory = std::max(most_memory, other.most_memory);
  labels.insert(other.labels.begin(), other.labels.end());
  has_more_labels |= other.has_more_labels || labels.size() > max_labels;
  if (has_more_labels) labels.clear();
}

bool Summary::may_fit(const Requirements& requirements) const {
  const auto is_present = [&](const auto& label) { return has_more_labels || labels.contains(label); };
  return nodes > 0 && requirements.cpus <= most_cpus && requirements.memory <= most_memory &&
         std::ranges::all_of(requirements.labels, is_present);
}

bool Summary::improves_on(const Summary& before) const {
  return nodes > before.nodes || most_cpus > before.most_cpus || most_memory > before.most_memory ||
         (free_cores > 0 && before.free_cores == 0) || !std::ranges::includes(before.labels, labels);
}

}  // namespace souk
