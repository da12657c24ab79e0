// A job at a glance, from its state alone, so that a listing wakes no agent.
#pragma once

#include "agents/protocol/job_protocol.hpp"
#include "agents/request/job_records.hpp"

namespace souk {

JobStatus status_of(const JobId& job, const JobState& state, NodeId home, WallTime now);

}  // namespace souk
