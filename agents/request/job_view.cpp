#include "agents/request/job_view.hpp"

namespace souk {
namespace {

/// If as many tasks go on running as do now.
std::optional<WallTime> finish_at_present_pace(const JobState& state, std::uint64_t idle, WallTime now) {
  const Prediction task = state.run_times.refine(state.prior);
  if (state.running <= state.paused || task.basis == Basis::guess) return std::nullopt;
  const Duration age = std::max<Duration>(now - state.latest_start, 0s);
  const double speed = state.speed_of_nodes;
  const double rest =
      in_seconds(task.after(from_seconds(in_seconds(age) * speed)).best) / speed - in_seconds(age);
  const double turns = static_cast<double>(idle) / static_cast<double>(state.running);
  return now + from_seconds(std::clamp(rest + turns * in_seconds(task.best) / speed, 0.0, 1e10));
}

}  // namespace

JobStatus status_of(const JobId& job, const JobState& state, NodeId home, WallTime now) {
  JobStatus status{
      .job = job,
      .name = state.name,
      .account = state.account,
      .home = home,
      .tasks = {.total = state.total, .running = state.running, .done = state.done, .failed = state.failed},
      .failures = state.failures,
      .submitted = state.submitted,
      .finished = state.finished,
      .expected_finish = state.finished,
      .spent = total_of(state.spending.charges),
      .funding = state.spending.funding,
      .paused = std::min(state.paused, state.running)};
  const std::uint64_t unfinished = state.total - state.done - state.failed;
  const std::uint64_t idle = unfinished - std::min(unfinished, state.running);
  (state.cancelled ? status.tasks.cancelled : status.tasks.queued) = idle;
  if (state.cancelled) {
    status.state = State::cancelled;
  } else if (state.finished) {
    status.state = state.failed > 0 ? State::failed : State::done;
  } else {
    status.state = idle < state.total ? State::running : State::queued;
    status.expectation = state.expectation;
    status.expected_finish = state.expectation && state.expectation->finish
                                 ? std::max(*state.expectation->finish, now)
                                 : finish_at_present_pace(state, idle, now);
  }
  return status;
}

}  // namespace souk
