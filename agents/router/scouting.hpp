// Finds the path between a node that a query has reached and the buyer, in case they cannot connect.
#pragma once

#include "agents/router/hierarchy.hpp"

namespace souk {

class Scouting {
 public:
  explicit Scouting(const Hierarchy& hierarchy) : hierarchy_(hierarchy) {}

  void begin(Context& context, const Seek& seek);
  void on(Context& context, Scout scout) const;
  /// A node that answers a ping needs no path.
  void note_direct(NodeId node, Instant now);

 private:
  std::optional<Hop> next_hop(const Context& context, const Locator& buyer) const;
  static void arrive(Context& context, Scout scout);

  const Hierarchy& hierarchy_;
  /// By buyer's node.
  std::map<NodeId, Instant> quiet_until_;
};

}  // namespace souk
