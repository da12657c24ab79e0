#include "routing/election.hpp"

#include <algorithm>

namespace souk {

bool Election::is_silent(NodeId node, Instant now) const {
  const auto found = unanswered_since_.find(node);
  return found != unanswered_since_.end() && found->second + patience <= now;
}

std::vector<NodeId> Election::to_ask(Instant now) const {
  std::vector<NodeId> nodes;
  std::size_t silent = 0;
  std::size_t answering = 0;
  for (auto node = candidates_.begin(); node != candidates_.end() && answering < 2; ++node) {
    // As many are tried at once as have proved silent, so that a hundred dead ones cost seconds.
    if (nodes.size() - silent >= 2 + silent) break;
    nodes.push_back(*node);
    silent += is_silent(*node, now) ? 1 : 0;
    answering += answered_.contains(*node) && !is_silent(*node, now) ? 1 : 0;
  }
  return nodes;
}

std::vector<NodeId> Election::winners(Instant now) const {
  std::vector<NodeId> nodes = to_ask(now);
  std::erase_if(nodes, [&](NodeId node) { return is_silent(node, now); });
  std::stable_partition(nodes.begin(), nodes.end(), [&](NodeId node) { return answered_.contains(node); });
  nodes.resize(std::min<std::size_t>(nodes.size(), 2));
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
