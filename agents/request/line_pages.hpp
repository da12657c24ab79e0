// The lines of an --each-line job, stored in pages.
#pragma once

#include "agents/request/job_records.hpp"

namespace souk {

/// Why these cannot be the lines of that many tasks; empty if they can.
std::string objection_to_lines(std::string_view lines, std::uint64_t tasks);

/// Returns the length of the longest line.
std::uint64_t store_lines(Context& context, std::string_view lines);

std::map<TaskIndex, Bytes> read_lines(const Records& records, const RangeSet& tasks);

}  // namespace souk
