#include "platform/process/ending.hpp"

namespace souk {

Ending judge_ending(ProcessResult& result, std::optional<Ending> told_to_end, bool may_checkpoint) {
  result.ending = result.exit_code ? Ending::exited : Ending::signalled;
  const bool may_go_on = may_checkpoint && (!told_to_end || told_to_end == Ending::stopped ||
                                            told_to_end == Ending::checkpointed);
  if (may_go_on && result.exit_code == checkpoint_exit_code) {
    result.ending = Ending::checkpointed;
  } else if (told_to_end == Ending::checkpointed) {
    if (!result.succeeded()) result.detail = "it was asked to checkpoint and did not exit with status 85";
  } else if (told_to_end && !(may_go_on && result.succeeded())) {
    result.ending = *told_to_end;
  }
  return result.ending;
}

ProcessEnded end_without_result(std::uint64_t run, Ending ending, const std::string& detail) {
  const WallTime now = HostClock().wall();
  return {run, {.ending = ending, .detail = detail, .started = now, .finished = now}};
}

}  // namespace souk
