// Staging as commands do it: with a progress bar, and a word on what was fetched.
#pragma once

#include "tools/client/staging.hpp"

namespace souk {

/// Finds, hashes and uploads what the patterns match.
Manifest stage_inputs(Connection& connection, const std::string& directory,
                      const std::vector<std::string>& patterns);

/// For a job that has ended: fetches its outputs if its home cannot write them and this host sees its
/// directory.
void fetch_if_undelivered(Connection& connection, JobHandle& job);

}  // namespace souk
