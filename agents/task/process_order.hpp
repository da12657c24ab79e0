// What every process of a job is started with.
#pragma once

#include "agents/job/job_spec.hpp"
#include "platform/container/context.hpp"

namespace souk {

/// All but the arguments, and what depends on the task.
StartProcess process_order(const Context& context, const Recipe& recipe, std::uint64_t run);

}  // namespace souk
