// What the listings print with --json, for the dashboard to show too. Each lies with its command.
#pragma once

#include "agents/protocol/booking_protocol.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "tools/cli/json_output.hpp"

namespace souk {

/// Without the use of its cache, which takes a question to each node.
Json json_of_node(const Census::Entry& entry);
Json json_of(const TaskCounts& tasks);
Json json_of_job(Connection& connection, const JobStatus& status);
Json json_of_task(std::uint64_t number, const TaskResult& task, const std::string& node,
                  const TaskLabel& label);
Json json_of_booking(Connection& connection, const reservation::Booking& booking);

/// These two ask the grid, and throw Error.
Json fetch_accounts(Connection& connection);
Json fetch_explanation(Connection& connection, JobHandle& job);

}  // namespace souk
