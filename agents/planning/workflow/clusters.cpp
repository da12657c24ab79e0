#include "agents/planning/workflow/clusters.hpp"

#include <algorithm>
#include <map>

#include "agents/planning/workflow/disjoint_sets.hpp"

namespace souk::planning {
namespace {

constexpr double wide_gap = 3;
/// Keeps a link that was measured as dead from making times infinite.
constexpr double least_speed = 1;

/// Zero if all links are much alike.
double least_fast_speed(const Links& links) {
  std::vector<double> speeds{links.otherwise};
  for (const LinkSpeed& link : links.listed) speeds.push_back(link.bytes_a_second);
  std::ranges::sort(speeds);
  double widest = wide_gap;
  double least_fast = 0;
  for (std::size_t upper = 1; upper < speeds.size(); ++upper) {
    const double gap = speeds[upper] / std::max(speeds[upper - 1], least_speed);
    if (gap < widest) continue;
    widest = gap;
    least_fast = speeds[upper];
  }
  return least_fast;
}

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += std::max(value, least_speed);
    ++count;
  }
  double value_or(double otherwise) const { return count > 0 ? sum / count : otherwise; }
};

}  // namespace

Clusters::Clusters(const Links& links) : otherwise_(std::max(links.otherwise, least_speed)) {
  if (const double least_fast = least_fast_speed(links); least_fast > 0) group(links, least_fast);
  inside_.push_back(otherwise_);
  std::map<Ends, Mean> means;
  Mean crossing;
  for (const LinkSpeed& link : links.listed) {
    means[ends_of(of(link.one), of(link.other))].add(link.bytes_a_second);
    if (of(link.one) != of(link.other)) crossing.add(link.bytes_a_second);
  }
  for (const auto& [ends, mean] : means)
    (ends.first == ends.second ? inside_[ends.first] : between_[ends]) = mean.value_or(otherwise_);
  crossing_speed_ = crossing.value_or(count() == 1 ? inside_.front() : otherwise_);
}

void Clusters::group(const Links& links, double least_fast) {
  NodeIndex nodes = 0;
  for (const LinkSpeed& link : links.listed) nodes = std::max({nodes, link.one + 1, link.other + 1});
  DisjointSets sets(nodes);
  for (const LinkSpeed& link : links.listed)
    if (link.bytes_a_second >= least_fast) sets.join(link.one, link.other);
  members_.assign(nodes, none);
  for (NodeIndex node = 0; node < nodes; ++node) {
    ClusterIndex& cluster = members_[sets.root(node)];
    if (cluster == none) {
      cluster = count();
      inside_.push_back(otherwise_);
    }
    members_[node] = cluster;
  }
}

}  // namespace souk::planning
