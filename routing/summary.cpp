#include "routing/summary.hpp"

#include <algorithm>

#include "platform/core/hash.hpp"

namespace souk {
namespace {

constexpr std::size_t max_summed_labels = 4 * Summary::max_labels;

std::uint32_t hash_of(const Labels::value_type& label) {
  return short_hash(label.first + '=' + label.second);
}

void widen(Largest& largest, const Largest& other) {
  largest = {std::max(largest.cpus, other.cpus), std::max(largest.memory, other.memory),
             std::max(largest.gpus, other.gpus)};
}

bool has_label(const Summary& summary, std::uint32_t hash, const Largest& size) {
  const auto found = summary.labels.find(hash);
  return summary.has_more_labels || (found != summary.labels.end() && found->second.covers(size));
}

}  // namespace

Summary Summary::of_node(const Largest& capacity, const Labels& labels) {
  Summary summary{.nodes = 1, .largest = capacity};
  for (const auto& label : labels) summary.labels[hash_of(label)] = capacity;
  return summary;
}

void Summary::add(const Summary& other) {
  if (other.nodes == 0) return;
  lowest_price = nodes == 0 ? other.lowest_price : std::min(lowest_price, other.lowest_price);
  nodes += other.nodes;
  free_cores += other.free_cores;
  widen(largest, other.largest);
  for (const auto& [hash, size] : other.labels) widen(labels[hash], size);
  has_more_labels |= other.has_more_labels || labels.size() > max_summed_labels;
  if (has_more_labels) labels.clear();
}

bool Summary::may_fit(const Requirements& requirements) const {
  const Largest size{requirements.cpus, requirements.memory, requirements.gpus};
  return nodes > 0 && largest.covers(size) &&
         std::ranges::all_of(requirements.labels,
                             [&](const auto& label) { return has_label(*this, hash_of(label), size); });
}

bool Summary::improves_on(const Summary& before) const {
  return nodes > before.nodes || !before.largest.covers(largest) ||
         (free_cores > 0 && before.free_cores == 0) || !std::ranges::all_of(labels, [&](const auto& label) {
           return has_label(before, label.first, label.second);
         });
}

}  // namespace souk
