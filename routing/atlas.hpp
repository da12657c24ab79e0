// The way to the nearest few routers of each level, learnt from neighbours by distance vector.
//
// The nearest routers of a level are also among the nearest of each node on the way to them, so following
// next hops gets there. The few at the top are known everywhere.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/time.hpp"

namespace souk {

struct Beacon {
  NodeId router{};
  /// How many members it has at each of its levels, from level 1. Empty to withdraw it.
  std::vector<std::uint32_t> loads;
  Duration delay{};
  std::uint32_t hops = 0;
  SOUK_FIELDS(router, loads, delay, hops)
  bool operator==(const Beacon&) const = default;

  std::size_t level() const { return loads.size(); }
};

class Atlas {
 public:
  static constexpr std::size_t routers_a_level = 24;
  static constexpr std::uint32_t max_hops = 64;
  static constexpr Duration lifetime = 5s;

  struct Route {
    Beacon beacon;
    NodeId next{};
    Instant heard_at;
  };

  /// `beacon` is as the neighbour has it, and `link` is the delay to that neighbour.
  void hear(NodeId neighbour, Duration link, Beacon beacon, Instant now);
  void drop_neighbour(NodeId neighbour, Instant now);
  void expire(Instant now);

  const Route* find(NodeId router) const;
  const std::map<NodeId, Route>& routes() const { return routes_; }
  /// The routers whose entries neighbours should hear of without waiting for a refresh.
  std::vector<NodeId> take_changes() { return std::exchange(changes_, {}); }
  bool has_changes() const { return !changes_.empty(); }
  /// What to tell that neighbour of a router. It is never told of a way through itself.
  Beacon beacon_for(NodeId neighbour, NodeId router) const;

 private:
  struct Loss {
    Duration delay;
    Instant until;
  };
  using Entry = std::map<NodeId, Route>::iterator;

  Entry lose(Entry entry, Instant now);
  bool make_room(const Beacon& beacon, Instant now);
  void note_change(NodeId router);

  std::map<NodeId, Route> routes_;
  /// Just after a loss, a longer way is most likely an echo of the lost one.
  std::map<NodeId, Loss> losses_;
  std::vector<NodeId> changes_;
};

}  // namespace souk
