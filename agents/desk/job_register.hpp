// Finds the jobs in a node's store, without waking them. A caller is shown only its own account's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/protocol/job_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

/// The jobs whose home this node is.
std::vector<JobId> jobs_at_home(const StoreReader& store);
bool has_jobs(const StoreReader& store, const std::optional<std::string>& except_of);
/// The jobs at home that still go on although their accounts have been revoked.
std::vector<JobId> jobs_of_the_revoked(const Context& context);

/// For the desk, as are the two below: notes whose job that is, for when it has moved away.
void register_job(Context& context, const std::string& account, std::uint64_t number);

JobList list_jobs(const Context& context, const Address& caller, const ListJobs& question);

/// The highest number, up to `last_given`, of a job from this node that is still here or has moved away.
std::optional<std::uint64_t> newest_job(const Context& context, const Address& caller,
                                        std::uint64_t last_given);

}  // namespace souk
