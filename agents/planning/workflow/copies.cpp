#include "agents/planning/workflow/copies.hpp"

#include <algorithm>

namespace souk::planning {
namespace {

/// For a shorter crossing, waiting for word of it would cost more than making it twice.
constexpr Seconds worth_waiting_for = 0.02;

template <class List>
auto place_of(List& copies, NodeIndex node) {
  return std::ranges::lower_bound(copies, node, {}, &Copy::node);
}

bool crosses(Ends link) { return link.first != link.second; }

}  // namespace

struct Copies::Leg {
  Ends link;
  Seconds takes = 0;
  /// The copy in the same cluster that it has to wait for.
  const Copy* follows = nullptr;
};

const Copy* Copies::find(FileIndex file, NodeIndex node) const {
  const auto place = place_of(copies_[file], node);
  return place != copies_[file].end() && place->node == node ? &*place : nullptr;
}

bool Copies::is_at(FileIndex file, NodeIndex node) const {
  const Copy* copy = find(file, node);
  return copy != nullptr && copy->is_there;
}

NodeIndex Copies::holder(FileIndex file) const {
  const auto found = std::ranges::find_if(copies_[file], &Copy::is_there);
  return found == copies_[file].end() ? none : found->node;
}

NodeIndex Copies::nearest(FileIndex file, NodeIndex node, const Clusters& clusters) const {
  NodeIndex best = none;
  double fastest = 0;
  for (const Copy& copy : copies_[file]) {
    if (!copy.is_there) continue;
    if (clusters.of(copy.node) == clusters.of(node)) return copy.node;
    const double speed = clusters.speed(clusters.of(copy.node), clusters.of(node));
    if (speed <= fastest) continue;
    fastest = speed;
    best = copy.node;
  }
  return best;
}

bool Copies::gain(FileIndex file, NodeIndex node) {
  if (is_at(file, node)) return false;
  lose(file, node);
  copies_[file].insert(place_of(copies_[file], node), Copy{.node = node});
  return true;
}

void Copies::lose(FileIndex file, NodeIndex node) {
  const Copy* copy = find(file, node);
  if (copy == nullptr) return;
  // A link with nothing on it is free, however long it was booked for.
  if (crosses(copy->link) && --traffic_[copy->link].transfers == 0) traffic_[copy->link].free_at = -forever;
  copies_[file].erase(place_of(copies_[file], node));
}

Seconds Copies::free_at(Ends link, Seconds now) const {
  const auto found = traffic_.find(link);
  return found == traffic_.end() ? now : std::max(now, found->second.free_at);
}

Copies::Leg Copies::route(FileIndex file, const Errand& errand, const Clusters& clusters,
                          double bytes) const {
  const ClusterIndex cluster = clusters.of(errand.node);
  const NodeIndex source = nearest(file, errand.node, clusters);
  const ClusterIndex from = source == none ? cluster : clusters.of(source);
  const Leg direct{ends_of(from, cluster), bytes / clusters.speed(from, cluster)};
  if (from == cluster || direct.takes < worth_waiting_for) return direct;
  for (const Copy& copy : copies_[file])
    if (clusters.of(copy.node) == cluster)
      return {{cluster, cluster}, bytes / clusters.speed(cluster, cluster), &copy};
  return direct;
}

Fetch Copies::estimate(const Errand& errand, const Clusters& clusters, const Estimates& sizes) const {
  Fetch fetch{.ends = errand.begins};
  Seconds inside = 0;
  Seconds links_free_at = errand.begins;
  for (const FileIndex input : errand.inputs) {
    if (const Copy* own = find(input, errand.node)) {
      if (!own->is_there) fetch.ends = std::max(fetch.ends, own->due);
      continue;
    }
    fetch.is_needed = true;
    const Leg leg = route(input, errand, clusters, sizes.bytes(input));
    (crosses(leg.link) ? fetch.crossing : inside) += leg.takes;
    // The link is shared, so a small file does not wait for a large one to end.
    if (crosses(leg.link))
      links_free_at = std::max(
          links_free_at, std::min(free_at(leg.link, errand.begins), errand.begins + 8 * fetch.crossing));
    if (leg.follows == nullptr) continue;
    fetch.ends = std::max(fetch.ends, leg.follows->due + leg.takes);
    const Seconds overdue =
        free_at(leg.follows->link, leg.follows->due) + sizes.bytes(input) / clusters.crossing_speed();
    if (overdue <= std::max(errand.begins, fetch.patience_ends)) continue;
    fetch.awaited = input;
    fetch.patience_ends = overdue;
  }
  fetch.ends = std::max({fetch.ends, errand.begins + inside, links_free_at + fetch.crossing});
  return fetch;
}

void Copies::book(const Errand& errand, const Clusters& clusters, const Estimates& sizes) {
  for (const FileIndex input : errand.inputs) {
    if (find(input, errand.node) != nullptr) continue;
    const Leg leg = route(input, errand, clusters, sizes.bytes(input));
    Seconds due = std::max(errand.begins, leg.follows ? leg.follows->due : errand.begins) + leg.takes;
    if (crosses(leg.link)) {
      due = free_at(leg.link, errand.begins) + leg.takes;
      Traffic& traffic = traffic_[leg.link];
      traffic = {due, traffic.transfers + 1};
    }
    copies_[input].insert(place_of(copies_[input], errand.node), {errand.node, false, due, leg.link});
  }
}

}  // namespace souk::planning
