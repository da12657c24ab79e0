#include "tools/sim/virtual/virtual_run.hpp"

#include <fmt/core.h>

#include <csignal>

#include "platform/process/ending.hpp"

namespace souk::sim {
namespace {

constexpr Duration weigh_delay = 100ms;
constexpr Duration flush_delay = 20ms;
/// Keeps sums of times from overflowing when a program is to run for ever.
constexpr Duration longest_run = std::chrono::years(100);

Duration limit_or_forever(Duration limit) { return limit > 0s ? limit : Duration::max(); }

}  // namespace

VirtualRun::VirtualRun(const Clock& clock, const Programs& programs, Mailbox& mailbox, RunFacts facts)
    : clock_(clock),
      programs_(programs),
      mailbox_(mailbox),
      facts_(std::move(facts)),
      result_{.started = clock.wall()},
      lease_end_(facts_.order.lease_end) {}

template <class Message>
void VirtualRun::tell_owner(const Message& message) {
  mailbox_.post(make_envelope(facts_.owner, address_at(facts_.owner.node, kinds::processes), message));
}

void VirtualRun::on(const CheckpointPiece& piece) {
  if (facts_.checkpoint.size() < facts_.order.checkpoint_size) facts_.checkpoint += piece.data;
}

void VirtualRun::on(const SteerProcess& steering) {
  pause_wanted_ = steering.paused;
  lease_end_ = steering.lease_end;
}

void VirtualRun::on(const StopProcess& stop) {
  if (phase_ == Phase::running && stop.abandon) {
    written_ = {};
    sent_ = {};
    told_to_end_ = Ending::stopped;
    end(std::nullopt, SIGKILL);
  } else if (phase_ == Phase::running) {
    tell_to_end(Ending::stopped);
  } else if (phase_ == Phase::waiting || stop.abandon) {
    fail(Ending::stopped, "");
  }
}

void VirtualRun::advance() {
  if (phase_ == Phase::waiting && facts_.checkpoint.size() >= facts_.order.checkpoint_size &&
      !pause_wanted_ && clock_.now() < lease_end_) {
    start();
  }
  if (phase_ == Phase::running) run_on();
  send_output();
}

void VirtualRun::start() {
  const ProcessLimits& limits = facts_.order.limits;
  if (!limits.checkpoints) facts_.checkpoint.clear();
  program_ = programs_.behaviour(facts_);
  program_.run_time = std::min(program_.run_time, longest_run);
  result_.started = clock_.wall();
  if (program_.failure == Ending::cannot_start) return fail(Ending::cannot_start, "cannot run the program");
  phase_ = Phase::running;
  resumed_at_ = clock_.now();
  if (limits.memory > 0 && program_.memory > limits.memory) overweight_at_ = clock_.now() + weigh_delay;
  write(Stream::out, program_.early_out);
  flush_at_ = clock_.now() + flush_delay;
  programs_.observer(facts_, RunEvent::started);
}

void VirtualRun::run_on() {
  const Instant now = clock_.now();
  const ProcessLimits& limits = facts_.order.limits;
  if (run_time() >= program_.run_time) return finish_normally();
  if (run_time() >= limit_or_forever(limits.time)) tell_to_end(Ending::time_limit);
  if (run_time() >= limit_or_forever(limits.checkpoint_every)) tell_to_end(Ending::checkpointed);
  if (now >= overweight_at_) {
    told_to_end_ = Ending::out_of_memory;
    result_.detail =
        fmt::format("its limit was {} MiB and its peak {} MiB", limits.memory >> 20, program_.memory >> 20);
  }
  if (told_to_end_ == Ending::checkpointed && resumed_at_ == never)
    kill_at_ = now + limits.grace + flush_delay;
  if (now >= std::min(kill_at_, overweight_at_)) return end(std::nullopt, SIGKILL);
  set_paused(now >= lease_end_ || (pause_wanted_ && !told_to_end_));
  if (resumed_at_ != never && run_time() >= yields_at_) yield_to_sigterm();
}

void VirtualRun::tell_to_end(Ending reason) {
  if (told_to_end_ && (told_to_end_ != Ending::checkpointed || reason != Ending::stopped)) return;
  told_to_end_ = reason;
  yields_at_ = std::min(yields_at_, run_time() + std::min(program_.time_to_stop, program_.run_time));
  kill_at_ = clock_.now() + facts_.order.limits.grace;
}

void VirtualRun::finish_normally() {
  if (program_.failure) return fail(*program_.failure, "the node let the task down");
  write(Stream::out, program_.out);
  write(Stream::err, program_.err);
  if (facts_.workspace) {
    for (auto& [path, file] : program_.files) (*facts_.workspace)[path] = std::move(file);
  }
  end(program_.signal ? std::nullopt : std::optional(program_.exit_code), program_.signal);
}

void VirtualRun::yield_to_sigterm() {
  if (program_.checkpoint) return end(checkpoint_exit_code, std::nullopt);
  end(std::nullopt, SIGTERM);
}

void VirtualRun::end(std::optional<int> exit_code, std::optional<int> signal) {
  result_.run_time = result_.cpu_time = run_time();
  result_.max_rss = program_.memory;
  result_.exit_code = exit_code;
  result_.signal = signal;
  kill();
  if (judge_ending(result_, told_to_end_, facts_.order.limits.checkpoints) == Ending::checkpointed) {
    if (program_.checkpoint) written_.checkpoint = program_.checkpoint(result_.run_time);
  }
  report_end();
}

void VirtualRun::kill() {
  if (std::exchange(phase_, Phase::over) == Phase::running) programs_.observer(facts_, RunEvent::ended);
}

void VirtualRun::fail(Ending ending, std::string detail) {
  kill();
  written_ = {};
  sent_ = {};
  result_ = {.ending = ending, .detail = std::move(detail), .started = result_.started};
  report_end();
}

void VirtualRun::report_end() {
  for (const Stream stream : all_streams) {
    result_.sizes[stream] = written_[stream].size();
    if (stream == Stream::checkpoint || unsent(stream) > max_output_tail) continue;
    result_.tails[stream] = written_[stream].substr(std::exchange(sent_[stream], written_[stream].size()));
  }
  result_.finished = clock_.wall();
  flush_at_ = clock_.now();
  phase_ = is_drained() ? Phase::over : Phase::draining;
  tell_owner(ProcessEnded{facts_.order.run, result_});
}

void VirtualRun::set_paused(bool paused) {
  if (paused == (resumed_at_ == never)) return;
  result_.run_time = run_time();
  resumed_at_ = paused ? never : clock_.now();
  programs_.observer(facts_, paused ? RunEvent::paused : RunEvent::resumed);
}

void VirtualRun::write(Stream stream, const Bytes& bytes) {
  if (!facts_.order.discard[stream]) written_[stream] += bytes;
}

void VirtualRun::send_output() {
  if (clock_.now() < flush_at_) return;
  for (const Stream stream : {Stream::err, Stream::out, Stream::checkpoint}) {
    for (; allowance_ > 0 && unsent(stream) > 0; --allowance_) {
      const ProcessOutput piece{facts_.order.run, stream,
                                written_[stream].substr(sent_[stream], max_output_piece)};
      sent_[stream] += piece.data.size();
      tell_owner(piece);
    }
  }
  if (phase_ == Phase::draining && is_drained()) phase_ = Phase::over;
}

Duration VirtualRun::run_time() const {
  return result_.run_time + (resumed_at_ == never ? 0s : clock_.now() - resumed_at_);
}

/// The run time at which something next happens.
Duration VirtualRun::next_milestone() const {
  if (told_to_end_) return std::min(program_.run_time, yields_at_);
  const ProcessLimits& limits = facts_.order.limits;
  return std::min(
      {program_.run_time, limit_or_forever(limits.time), limit_or_forever(limits.checkpoint_every)});
}

Instant VirtualRun::deadline() const {
  if (phase_ != Phase::running) return never;
  const Instant earliest =
      std::min({kill_at_, overweight_at_, allowance_ > 0 && !is_drained() ? flush_at_ : never});
  if (resumed_at_ == never) return earliest;
  return std::min({earliest, lease_end_, resumed_at_ + (next_milestone() - result_.run_time)});
}

}  // namespace souk::sim
