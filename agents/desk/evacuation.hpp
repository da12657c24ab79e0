// Moves the homes of jobs and bookings off a draining node.
#pragma once

#include <set>

#include "agents/protocol/job_protocol.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/container/container_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Evacuation {
 public:
  void receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  void note_new_job(Context& context);

 private:
  void on(Context& context, const Address& from, const SetDrain& order);
  void on(Context& context, const Address& from, const Census& census);
  void on(Context& context, const Address& from, const AgentList& list);
  void on(Context& context, const Address& from, const CannotMove& refusal);

  void on(Context& context, const Address& from, const StillFetching& notice);
  /// Adds what is left of them.
  void move_bookings(Context& context, HomesLeft& left) const;

  Instant needed_until_;
  bool draining_ = false;
  std::optional<std::vector<NodeId>> candidates_;
  /// As of the last census.
  std::map<NodeId, NodeState> states_;
  std::set<JobId> stuck_;
  Instant census_at_;
  Instant round_at_ = never;
};

}  // namespace souk
