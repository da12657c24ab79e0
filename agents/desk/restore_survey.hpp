// Finds out, once for all of a node's restored jobs, which nodes there are now and where task agents remain.
#pragma once

#include <map>
#include <set>

#include "agents/protocol/kinds.hpp"
#include "platform/container/context.hpp"

namespace souk {

class RestoreSurvey {
 public:
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);

 private:
  struct Findings {
    bool has_named_members = false;
    std::optional<std::set<JobId>> jobs_with_task_agents;
  };

  void answer(Context& context, const Address& job);
  void ask_around(Context& context);
  bool is_clear(const Roster& roster, const JobId& job) const;

  std::map<NodeId, Findings> findings_;
  /// Some may have joined since the backup.
  std::set<NodeId> named_members_;
  Instant leases_end_at_ = never;
  Instant ask_at_;
};

}  // namespace souk
