#include "platform/process/run.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "platform/files/directory_identity.hpp"
#include "platform/process/ending.hpp"
#include "platform/process/launch.hpp"

namespace souk {
namespace {

constexpr Duration sweep_interval = 50ms;

Duration duration_of(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_usec);
}

std::string_view name_of(std::string_view assignment) { return assignment.substr(0, assignment.find('=')); }

/// A guest sees less than the node does, and a path may have gone since the node made its offer. Without its
/// environment's python, a task would go on along PATH to another.
void require_paths(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (!path_exists(path)) throw Error(Fault::operation, fmt::format("{}lacks {}", refusal_subject, path));
  }
}

}  // namespace

Run::Run(const KeeperTools& tools, StartProcess order)
    : tools_(tools), order_(std::move(order)), output_(tools.poller, tools.scratch_root, clock_.now()) {
  result_.started = clock_.wall();
}

void Run::on(const CheckpointPiece& piece) try {
  if (phase_ != Phase::receiving) return;
  if (!incoming_checkpoint_) incoming_checkpoint_ = open_nameless_file(tools_.scratch_root);
  if (!write_all(incoming_checkpoint_.get(), piece.data)) throw_errno("cannot store the checkpoint");
  order_.checkpoint_size -= std::min<std::uint64_t>(order_.checkpoint_size, piece.data.size());
} catch (const Error& error) {
  fail(Ending::node_fault, error.what());
}

void Run::on(const SteerProcess& steering) {
  pause_wanted_ = steering.paused;
  order_.lease_end = steering.lease_end;
}

void Run::on(const StopProcess& stop) {
  abandoned_ |= stop.abandon;
  if (phase_ == Phase::running) return end_for(Ending::stopped, clock_.now(), stop.abandon);
  if (phase_ < Phase::running || abandoned_) fail(Ending::stopped, "");
}

void Run::advance() {
  try {
    for (Phase before = Phase::over; before != phase_;) {
      before = phase_;
      step(clock_.now());
    }
  } catch (const Error& error) {
    fail(error.fault() == Fault::input ? Ending::cannot_start : Ending::node_fault, error.what());
    advance();
  }
}

void Run::step(Instant now) {
  switch (phase_) {
    case Phase::receiving:
      if (order_.checkpoint_size == 0) unpack_checkpoint();
      break;
    case Phase::unpacking:
    case Phase::packing:
      if (!reap()) return send_output(now);
      if (child_status_ != 0) throw Error(Fault::operation, "tar could not copy the checkpoint directory");
      if (phase_ == Phase::packing) return report_end();
      incoming_checkpoint_.reset();
      phase_ = Phase::starting;
      break;
    case Phase::starting:
      if (!pause_wanted_ && now < order_.lease_end) start_program(now);
      break;
    case Phase::running:
      if (reap()) return judge(*child_status_);
      enforce_limits(now);
      send_output(now);
      break;
    case Phase::draining:
      send_output(now);
      break;
    case Phase::over:
      break;
  }
}

void Run::unpack_checkpoint() {
  if (order_.limits.checkpoints) checkpoint_.emplace(tools_.scratch_root);
  phase_ = checkpoint_ && incoming_checkpoint_ ? Phase::unpacking : Phase::starting;
  if (phase_ == Phase::starting) return;
  lseek(incoming_checkpoint_.get(), 0, SEEK_SET);
  start_tar("-xpof", incoming_checkpoint_.get(), tools_.null_device);
}

void Run::start_tar(const char* mode, int input, int output) try {
  std::vector<std::string> arguments{"tar", mode, "-", "."};
  child_ = launch(
      {arguments, tools_.base_environment, checkpoint_->path(), 077, {input, output, tools_.null_device}});
  child_status_.reset();
} catch (const Error& error) {
  throw Error(Fault::operation, error.what());
}

void Run::start_program(Instant now) {
  require_paths(order_.paths);
  if (!order_.workspace.empty()) order_.directory = order_.workspace;
  if (order_.directory.empty()) order_.directory = tools_.scratch.lend(tools_.scratch_root);
  std::vector<std::string>& environment = order_.environment;
  environment.push_back("PWD=" + order_.directory);
  if (checkpoint_) environment.push_back("SOUK_CHECKPOINT=" + checkpoint_->path());
  for (const std::string& base : tools_.base_environment) {
    if (std::ranges::find(environment, name_of(base), name_of) == environment.end())
      environment.push_back(base);
  }
  const auto sink = [&](Stream stream) {
    return order_.discard[stream] ? tools_.null_device : output_.open(stream);
  };
  result_.started = clock_.wall();
  memory_.start(now);
  child_ = launch({order_.arguments,
                   environment,
                   order_.directory,
                   order_.umask,
                   {tools_.null_device, sink(Stream::out), sink(Stream::err)}});
  child_status_.reset();
  resumed_at_ = now;
  phase_ = Phase::running;
}

/// True once the child has ended and nothing that it started is left.
bool Run::reap() {
  for (;;) {
    int status = 0;
    rusage usage{};
    const pid_t ended = wait4(-1, &status, WNOHANG, &usage);
    if (ended < 0) {
      sweep_at_ = never;
      return true;
    }
    if (ended == 0) break;
    if (ended == child_) child_status_ = status;
    result_.cpu_time += duration_of(usage.ru_utime) + duration_of(usage.ru_stime);
    result_.max_rss = std::max(result_.max_rss, static_cast<std::uint64_t>(usage.ru_maxrss) * 1024);
  }
  if (child_status_) {
    tools_.tree.signal_until_stable(SIGKILL);
    sweep_at_ = clock_.now() + sweep_interval;
  }
  return false;
}

void Run::judge(int status) {
  result_.run_time = run_time(clock_.now());
  if (WIFEXITED(status)) result_.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result_.signal = WTERMSIG(status);
  result_.max_rss = std::max(result_.max_rss, memory_.peak());
  if (!told_to_end_ && memory_.was_killed_by_kernel(result_)) told_to_end_ = Ending::out_of_memory;
  if (judge_ending(result_, told_to_end_, checkpoint_ && !abandoned_) == Ending::checkpointed) {
    phase_ = Phase::packing;
    return start_tar("-cf", tools_.null_device, output_.open(Stream::checkpoint));
  }
  if (result_.ending == Ending::out_of_memory) result_.detail = memory_.explain(result_.max_rss);
  report_end();
}

Duration Run::run_time(Instant now) const {
  return result_.run_time + (resumed_at_ == never ? Duration(0) : now - resumed_at_);
}

/// The run time at which the program is told to end; zero if there is none.
Duration Run::next_limit() const {
  const ProcessLimits& limits = order_.limits;
  if (limits.time == 0s || limits.checkpoint_every == 0s)
    return std::max(limits.time, limits.checkpoint_every);
  return std::min(limits.time, limits.checkpoint_every);
}

void Run::enforce_limits(Instant now) {
  if (!output_.failure().empty()) throw Error(Fault::operation, output_.failure());
  if (!told_to_end_ && next_limit() > 0s && run_time(now) >= next_limit()) {
    end_for(next_limit() == order_.limits.time ? Ending::time_limit : Ending::checkpointed, now, false);
  }
  if (now >= memory_.deadline()) look_at_processes(now);
  // A program that lost its lease during a routine checkpoint has not had its chance.
  if (told_to_end_ == Ending::checkpointed && resumed_at_ == never)
    kill_at_ = now + order_.limits.grace + sweep_interval;
  if (now >= kill_at_) {
    kill_at_ = never;
    tools_.tree.signal_until_stable(SIGKILL);
  }
  // A program must run to act on SIGTERM, but nothing runs without a lease.
  set_paused(now >= order_.lease_end || (pause_wanted_ && !told_to_end_), now);
}

void Run::look_at_processes(Instant now) {
  const std::vector<pid_t>& processes = tools_.tree.recent_descendants();
  if (memory_.weigh(processes)) return end_for(Ending::out_of_memory, now, true);
  if (const auto news = memory_.take_news()) tools_.channel.send({MemoryInUse::type, pack(*news)});
  sessions_.look_at(processes);
}

void Run::set_paused(bool paused, Instant now) {
  if (paused == (resumed_at_ == never)) return;
  result_.run_time = run_time(now);
  resumed_at_ = paused ? never : now;
  // The group goes first, since one call reaches it whole; the search finds those that left it.
  if (!child_status_) kill(-child_, paused ? SIGSTOP : SIGCONT);
  if (paused) return tools_.tree.signal_until_stable(SIGSTOP);
  tools_.tree.signal_all(SIGCONT);
}

void Run::end_for(Ending reason, Instant now, bool at_once) {
  const bool was_told = told_to_end_.has_value();
  if (was_told && told_to_end_ != Ending::checkpointed && !at_once) return;
  told_to_end_ = reason;
  kill_at_ = at_once ? now : now + order_.limits.grace;
  if (!at_once && !was_told) tools_.tree.signal_all(SIGTERM);
}

void Run::fail(Ending ending, std::string detail) {
  tools_.tree.kill_and_reap();
  output_.discard();
  result_ = {.ending = ending, .detail = std::move(detail), .started = result_.started};
  abandoned_ = true;
  report_end();
}

void Run::report_end() {
  if (!abandoned_) output_.close(result_);
  if (!abandoned_ && !output_.failure().empty()) throw Error(Fault::operation, output_.failure());
  if (abandoned_) output_.discard();
  result_.finished = clock_.wall();
  tools_.scratch.take_back();
  checkpoint_.reset();
  phase_ = output_.is_drained() ? Phase::over : Phase::draining;
  tools_.channel.send({ProcessEnded::type, pack(ProcessEnded{order_.run, result_}), is_over()});
}

void Run::send_output(Instant now) {
  while (auto piece = output_.take_piece(now)) {
    if (phase_ == Phase::draining && output_.is_drained()) phase_ = Phase::over;
    const ProcessOutput message{order_.run, piece->first, std::move(piece->second)};
    tools_.channel.send({ProcessOutput::type, pack(message), is_over()});
  }
}

Instant Run::deadline() const {
  if (phase_ != Phase::running) return output_.deadline();
  Instant earliest = std::min({output_.deadline(), kill_at_, sweep_at_});
  if (resumed_at_ == never) return earliest;
  if (!told_to_end_ && next_limit() > 0s)
    earliest = std::min(earliest, resumed_at_ + next_limit() - result_.run_time);
  return std::min({earliest, order_.lease_end, memory_.deadline()});
}

}  // namespace souk
