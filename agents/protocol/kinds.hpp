// The kinds of agent in a grid, and how they are named.
#pragma once

#include "platform/core/address.hpp"

namespace souk {

/// Agents settle in this order, so each auction and each placement sees a whole batch of events.
namespace kinds {
inline constexpr Kind task{16};
inline constexpr Kind request{17};
inline constexpr Kind resource{18};
inline constexpr Kind cluster{19};
inline constexpr Kind router{20};
inline constexpr Kind desk{21};
inline constexpr Kind broker{22};
inline constexpr Kind census{23};
inline constexpr Kind ticker{24};
inline constexpr Kind tracer{25};
inline constexpr Kind historian{26};
inline constexpr Kind teller{27};
inline constexpr Kind bank{28};
inline constexpr Kind booking{32};
}  // namespace kinds

/// A job is named by its request agent: the node where it was submitted, and its number there.
using JobId = AgentId;
/// Tells apart the grants of one job. A later grant has a higher epoch.
using Epoch = std::uint64_t;

inline JobId job_id(NodeId origin, std::uint64_t number) { return {kinds::request, origin, number}; }
inline JobId job_of(const AgentId& task_agent) { return job_id(task_agent.origin, task_agent.serial); }
inline AgentId task_agent_id(const JobId& job, Epoch epoch) {
  return {kinds::task, job.origin, job.serial, epoch};
}

}  // namespace souk
