// Finds the path between a node that a query has reached and the buyer, in case they cannot connect.
#pragma once

#include "agents/router/hierarchy.hpp"

namespace souk {

class Scouting {
 public:
  explicit Scouting(const Hierarchy& hierarchy) : hierarchy_(hierarchy) {}

  void begin(Context& context, const Seek& seek) const;
  void on(Context& context, Scout scout) const;
  /// A node whose ping or pong has come needs no path.
  void note_direct(NodeId node, Instant now);

 private:
  std::optional<Hop> next_hop(const Context& context, const Locator& buyer) const;
  bool is_direct(NodeId node, Instant now) const;
  static void arrive(Context& context, Scout scout);

  const Hierarchy& hierarchy_;
  std::map<NodeId, Instant> heard_directly_at_;
};

}  // namespace souk
