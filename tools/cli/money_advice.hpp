// Puts into words how a job stands with its budget, its deadline and its account's credits.
#pragma once

#include "agents/protocol/node_protocol.hpp"
#include "tools/client/job_handle.hpp"

namespace souk {

/// Such as "1.25 credits".
std::string format_credits(Credits amount);

/// What has stopped the job from bidding as it was told, to follow its name. Empty if nothing has.
std::string describe_funding(const JobStatus& status);
/// Whether it looks like meeting its deadline, and what it should take. Empty for an ordinary job.
std::string describe_expectation(const JobStatus& status);
/// That the job's bid is below the node's floor, to follow the node's name. Empty if it is not.
std::string describe_floor(const NodeReport& node, const JobSpec& spec);

/// For a job with a budget or a deadline, waits a moment for its first outlook, and says that.
void announce_expectation(JobHandle& job, const JobSpec& spec);

}  // namespace souk
