// Finds the jobs in a node's store, without waking them.
#pragma once

#include "agents/protocol/job_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

/// The jobs whose home this node is.
std::vector<JobId> jobs_at_home(const StoreReader& store);

JobList list_jobs(const Context& context, const ListJobs& question);

/// The highest number, up to `last_given`, of a job from this node that is still here or has moved away.
std::optional<std::uint64_t> newest_job(const Context& context, std::uint64_t last_given);

}  // namespace souk
