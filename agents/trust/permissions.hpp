// Who may send what to which agent. A client can send nothing that is not listed in permissions.cpp.
#pragma once

#include <optional>

#include "platform/container/container.hpp"
#include "platform/net/gate.hpp"

namespace souk {

/// The policy of every node's gate.
std::optional<Refusal> screen_call(const Roster& roster, const Credentials& caller, Envelope& call);

/// Keeps the ids and names of jobs out of the lists of agents that other accounts get.
void make_jobs_private(Container& container);

}  // namespace souk
