// Checks the promises about money: credits are conserved, and no job pays past its bid or its budget.
#pragma once

#include "agents/bank/bank_agent.hpp"
#include "agents/request/job_records.hpp"
#include "tools/sim/faults/site.hpp"
#include "tools/sim/faults/workload.hpp"

namespace souk::sim {

struct StoredJob;

/// These two look at a commit to that host's disk. All three throw BrokenPromise.
void check_bank(Site& site, VirtualHost& host, const AgentId& bank);
void check_spending(Site& site, const PlannedJob& plan, const JobState& state);
/// Once every job has ended and the bank has had time to hear of it.
void check_final_accounts(Site& site, const std::vector<StoredJob>& jobs);
std::map<JobId, Tab> tabs_of_bank(Site& site);

}  // namespace souk::sim
