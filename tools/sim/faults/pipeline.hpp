// Jobs that stage files. Each file is a digest of all that its task read, so a wrong or missing input shows.
#pragma once

#include "tools/sim/faults/workload.hpp"

namespace souk::sim {

/// Turns a job into an array with staged outputs, or into a workflow of two or three such arrays.
void stage_files(Random& random, PlannedJob& job);

VirtualTree outputs_of(const PlannedJob& job, std::uint64_t task, const VirtualTree& workspace);
/// What the task writes if all goes well.
VirtualTree expected_outputs_of(const PlannedJob& job, std::uint64_t task);

}  // namespace souk::sim
