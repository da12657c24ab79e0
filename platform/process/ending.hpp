// Decides how a run ended, from its exit status and what it had been told.
#pragma once

#include "platform/process/process_protocol.hpp"

namespace souk {

/// Sets and returns `result.ending`, given its exit code or signal. `told_to_end` is why it was signalled.
Ending judge_ending(ProcessResult& result, std::optional<Ending> told_to_end, bool may_checkpoint);

}  // namespace souk
