// Each cluster's reserve pool, worked out from its nodes' offers: where a booking goes, who stands in for a
// node, and what to propose when a request cannot be met.
#pragma once

#include <map>

#include "market/reservation/diary.hpp"
#include "platform/core/address.hpp"

namespace souk::reservation {

struct Seller {
  NodeId node{};
  std::string owner;
  std::string cluster;
  SOUK_FIELDS(node, owner, cluster)
};

struct NodeOffer {
  Seller seller;
  Tender tender;
};

/// Cores on one node.
struct Share {
  Seller seller;
  std::uint32_t cores = 0;
  double price = 0;
  /// That the node is not up throughout.
  double risk = 0;
  double overbooking = 1;
  SOUK_FIELDS(seller, cores, price, risk, overbooking)
};

/// What a cluster keeps back, and what it may promise.
struct Reserve {
  double show_rate = 1;
  /// The cores that are left unsold, for the nodes that are forecast to fail.
  double standby = 0;
  double ceiling = 0;
  /// For each node.
  double overbooking = 1;
};

/// Whether a node's risk, the time until the start and the core-hours at stake repay a backup for that slot.
bool deserves_backup(double risk, Duration lead, const Slot& slot, double finished_core_hours);

/// Every choice is of all the cores or of none, in multiples of `width` on each node.
class Pools {
 public:
  Pools(std::vector<NodeOffer> offers, const Mechanisms& mechanisms);

  std::vector<Share> allocate(const Slot& slot, std::uint32_t width) const;
  /// The nearest slots that could be had: later, shorter, and with fewer cores. The offers must reach
  /// `until`.
  std::vector<Slot> counter_offers(const Slot& slot, std::uint32_t width, WallTime until) const;
  std::vector<Share> backups_for(const Seller& seller, const Slot& slot, std::uint32_t width) const;
  /// From the seller's own cluster, and for a bounty from any other.
  std::vector<Share> takers_from(const Seller& seller, const Slot& slot, std::uint32_t width) const;
  const Reserve& reserve_of(const std::string& cluster) const { return clusters_.at(cluster).reserve; }

 private:
  struct Cluster {
    Reserve reserve;
    std::vector<Hold> holds;
  };
  struct Candidate {
    const NodeOffer* offer = nullptr;
    std::uint32_t room = 0;
    /// Higher is better.
    double merit = 0;
  };
  using Rooms = std::map<std::string, std::uint32_t>;

  double merit_of(const Tender& tender) const;
  std::vector<Candidate> bookable(const Slot& slot, const Weights& weights = without_backups) const;
  Rooms rooms_of_clusters(const Slot& slot) const;
  /// As many of the cores as there are. A cluster that `rooms` does not name has no limit.
  std::vector<Share> choose(std::vector<Candidate> candidates, std::uint32_t cores, std::uint32_t width,
                            Rooms rooms = {}) const;

  std::vector<NodeOffer> offers_;
  Mechanisms mechanisms_;
  std::map<std::string, Cluster> clusters_;
};

}  // namespace souk::reservation
