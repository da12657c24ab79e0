// The offered nodes, as a workflow can use them.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "agents/planning/workflow/clusters.hpp"

namespace souk::planning {

struct Worker {
  std::uint32_t cores = 0;
  double speed = 1;
  std::vector<bool> accepts;

  Worker() = default;
  /// However much others want, half of the cores are worth bidding for; tasks then run more slowly.
  explicit Worker(const NodeOffer& offer) : speed(offer.speed), accepts(offer.accepts) {
    if (offer.cores == 0) return;
    const double left = std::floor(offer.cores - offer.cores_wanted_by_others);
    cores = static_cast<std::uint32_t>(std::max(left, std::ceil(offer.cores / 2.0)));
    speed *= std::min(1.0, offer.cores / (cores + offer.cores_wanted_by_others));
  }
  bool operator==(const Worker&) const = default;

  bool takes(std::uint32_t kind) const {
    return cores > 0 && (accepts.empty() || (kind < accepts.size() && accepts[kind]));
  }
  std::uint32_t cores_for(const DagTask& task) const { return std::min(task.cores, cores); }
  /// The core-seconds at speed 1 that it gets through in a second.
  double capacity() const { return cores * speed; }
};

struct Fleet {
  std::vector<Worker> workers;
  std::shared_ptr<const Clusters> clusters = std::make_shared<Clusters>();

  std::uint32_t size() const { return workers.size(); }
  const Worker& operator[](NodeIndex node) const { return workers[node]; }
  ClusterIndex cluster(NodeIndex node) const { return clusters->of(node); }
};

}  // namespace souk::planning
