// Picks a cluster's router and standby: the first two candidates, in a fixed order, that answer.
//
// Members may disagree for a while. Two routers are harmless, so nothing is agreed on.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/time.hpp"

namespace souk {

class Election {
 public:
  static constexpr Duration patience = 1s;

  /// Best first.
  void set_candidates(std::vector<NodeId> candidates) { candidates_ = std::move(candidates); }
  void note_asked(NodeId node, Instant now) { unanswered_since_.try_emplace(node, now); }
  void note_answer(NodeId node) {
    unanswered_since_.erase(node);
    answered_.insert(node);
  }

  /// The router, then the standby.
  std::vector<NodeId> winners(Instant now) const;
  /// The winners and the silent candidates above them, which take over again when they answer.
  std::vector<NodeId> to_ask(Instant now) const;
  /// When the winners change if no answer comes.
  Instant deadline(Instant now) const;

 private:
  bool is_silent(NodeId node, Instant now) const;

  std::vector<NodeId> candidates_;
  std::map<NodeId, Instant> unanswered_since_;
  std::set<NodeId> answered_;
};

}  // namespace souk
