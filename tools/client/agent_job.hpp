// The client's side of the agents that users write: what their job needs, and where they have gone.
#pragma once

#include "agents/protocol/guest_protocol.hpp"
#include "agents/protocol/job_protocol.hpp"
#include "tools/client/connection.hpp"

namespace souk {

/// Turns a recipe whose command is a library and its arguments into one that runs the agent. Throws Error.
void make_agent(Recipe& recipe);

/// The job's agents whose tasks started on that node. None if the node does not answer.
std::vector<Whereabouts> guests_of(Connection& connection, NodeId base, const JobId& job);

/// Brings the running tasks of a page up to date, since a job's home hears nothing of its agents' moves.
void locate_agents(Connection& connection, const JobId& job, TaskList& page);

}  // namespace souk
