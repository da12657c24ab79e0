// Staging as commands do it: with a progress bar, and a word on what was fetched.
#pragma once

#include "tools/client/staging.hpp"

namespace souk {

/// The bar lasts as long as the function. What is over in a moment shows none.
Progress bar_for(const char* activity);

/// For a job that has ended: fetches its outputs if its home cannot write them and this host sees its
/// directory.
void fetch_if_undelivered(Connection& connection, JobHandle& job);

}  // namespace souk
