#include "tools/client/job_search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/protocol/node_protocol.hpp"

namespace souk {
namespace {

using Warn = std::function<void(const std::string&)>;

bool may_be_scattered(const Connection& connection) {
  return connection.login() != nullptr && connection.login()->has_strayed();
}

/// Returns the jobs that were submitted there and live elsewhere.
std::vector<JobId> add_jobs_at(Connection& connection, NodeId node, std::vector<JobStatus>& jobs) {
  JobList page;
  do {
    page = connection.ask<JobList>(address_at(node, kinds::desk),
                                   ListJobs{page.more ? std::optional(jobs.back().job) : std::nullopt});
    jobs.insert(jobs.end(), page.jobs.begin(), page.jobs.end());
  } while (page.more);
  return page.moved;
}

void add_own_nodes_jobs(Connection& connection, std::vector<JobStatus>& jobs, const Warn& warn) {
  for (const JobId& moved : add_jobs_at(connection, this_node, jobs)) {
    try {
      if (auto status = JobHandle(connection, moved).ask_if_there<JobStatus>(AskStatus{}))
        jobs.push_back(std::move(*status));
    } catch (const Error& error) {
      if (error.fault() != Fault::unreachable) throw;
      return warn(fmt::format(
          "job {} has moved to a node that does not answer; it and later jobs that moved are left out",
          job_label(connection, moved)));
    }
  }
}

void add_every_nodes_jobs(Connection& connection, std::vector<JobStatus>& jobs, const Warn& warn) {
  for (const Census::Entry& entry : connection.ask<Census>(kinds::census, TakeCensus{}).nodes) {
    if (entry.report.state != NodeState::lost) {
      add_jobs_at(connection, entry.node, jobs);
    } else if (entry.node == connection.self()) {
      warn(fmt::format("your home, node {}, does not answer; jobs that live there are left out",
                       entry.member.name));
    }
  }
}

}  // namespace

std::vector<JobStatus> gather_jobs(Connection& connection, const Warn& warn) {
  std::vector<JobStatus> jobs;
  (may_be_scattered(connection) ? add_every_nodes_jobs : add_own_nodes_jobs)(connection, jobs, warn);
  std::ranges::stable_sort(jobs, {}, &JobStatus::submitted);
  return jobs;
}

JobId last_job(Connection& connection) {
  if (may_be_scattered(connection)) {
    const std::vector<JobStatus> jobs = gather_jobs(connection, [](const std::string& /*trouble*/) {});
    if (!jobs.empty()) return jobs.back().job;
  }
  return connection.ask<Submitted>(kinds::desk, FindLastJob{}).job;
}

}  // namespace souk
