#include "routing/election.hpp"

namespace souk {

bool Election::is_silent(NodeId node, Instant now) const {
  const auto found = unanswered_since_.find(node);
  return found != unanswered_since_.end() && found->second + patience <= now;
}

std::vector<NodeId> Election::to_ask(Instant now) const {
  std::vector<NodeId> nodes;
  int answering = 0;
  for (auto node = candidates_.begin(); node != candidates_.end() && answering < 2; ++node) {
    nodes.push_back(*node);
    if (!is_silent(*node, now)) ++answering;
  }
  return nodes;
}

std::vector<NodeId> Election::winners(Instant now) const {
  std::vector<NodeId> nodes = to_ask(now);
  std::erase_if(nodes, [&](NodeId node) { return is_silent(node, now); });
  return nodes;
}

Instant Election::deadline(Instant now) const {
  Instant earliest = never;
  for (const auto& [node, since] : unanswered_since_) {
    if (since + patience > now) earliest = std::min(earliest, since + patience);
  }
  return earliest;
}

}  // namespace souk
