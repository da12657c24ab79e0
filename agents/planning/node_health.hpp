// Rests a node that fails tasks which others can run, so that it does not eat its way through a job.
#pragma once

#include <map>
#include <span>

#include "agents/protocol/placement_protocol.hpp"

namespace souk {

class NodeHealth {
 public:
  void note(NodeId node, const Conduct& conduct, Instant now);
  /// If every one of these nodes fails, the tasks are to blame and no node is.
  void absolve_if_all_fail(std::span<const NodeId> nodes);

  /// Forgets its tasks' failures, but not a fault of the node's own.
  void absolve(NodeId node);

  /// After its rest, a suspect gets one task at a time until one succeeds.
  bool is_suspect(NodeId node) const;
  Instant rest_end(NodeId node) const;
  bool has_succeeded(NodeId node) const { return records_.contains(node) && records_.at(node).has_succeeded; }

 private:
  struct Record {
    std::uint32_t failures = 0;
    std::uint32_t rests = 0;
    bool has_succeeded = false;
    bool faulted = false;
    Instant rest_end;
  };

  std::map<NodeId, Record> records_;
};

}  // namespace souk
