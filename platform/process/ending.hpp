// Decides how a run ended, from its exit status and what it had been told.
#pragma once

#include "platform/process/process_protocol.hpp"

namespace souk {

/// Sets and returns `result.ending`, given its exit code or signal. `told_to_end` is why it was signalled.
Ending judge_ending(ProcessResult& result, std::optional<Ending> told_to_end, bool may_checkpoint);

inline constexpr const char* keeper_was_killed = "the process that kept watch over the task was killed";
/// Starts the detail of a run that a node would not start for a guest.
inline constexpr std::string_view refusal_subject = "the node ";

/// For a run that its own keeper cannot report on.
ProcessEnded end_without_result(std::uint64_t run, Ending ending, const std::string& detail);

}  // namespace souk
