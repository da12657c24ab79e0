#include "platform/process/keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <csignal>
#include <cstdlib>

#include "platform/host/kernel_files.hpp"
#include "platform/process/memory_cgroups.hpp"
#include "platform/process/run.hpp"
#include "platform/process/warden.hpp"

namespace souk {
namespace {

constexpr Duration idle_patience = 1s;

/// What a task is told about the node's user. The rest of the node's environment may hold secrets.
std::vector<std::string> base_environment() {
  // A task that asked for no GPU sees none.
  std::vector<std::string> environment{"CUDA_VISIBLE_DEVICES="};
  for (const char* name : {"HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "PATH"}) {
    if (const char* value = std::getenv(name)) environment.push_back(std::string(name) + '=' + value);
  }
  return environment;
}

}  // namespace

void detach_from_node() {
  prctl(PR_SET_NAME, keeper_name);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  const Descriptor null_device(open("/dev/null", O_RDWR));
  dup2(null_device.get(), STDIN_FILENO);
  dup2(null_device.get(), STDOUT_FILENO);
}

Descriptor adopt_orphans() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  return Descriptor(signalfd(-1, &child_ended, SFD_CLOEXEC | SFD_NONBLOCK));
}

void clear_signals(const Descriptor& signals) {
  signalfd_siginfo information{};
  std::ignore = read(signals.get(), &information, sizeof information);
}

void serve_as_keeper(Descriptor socket, const std::string& scratch_root, const Privacy* privacy,
                     const KeeperRules& rules) {
  KeeperCgroup cgroup(rules.cgroup);
  const Descriptor child_ended = adopt_orphans();
  const Descriptor null_device(open("/dev/null", O_RDWR | O_CLOEXEC));
  const std::vector<std::string> environment = base_environment();
  Poller poller;
  poller.watch(child_ended.get(), [&] { clear_signals(child_ended); });

  ScratchDirectory scratch;
  ProcessTree tree;
  std::vector<Frame> orders;
  bool node_is_gone = false;
  Channel channel(
      std::move(socket), poller, [&](Frame frame) { orders.push_back(std::move(frame)); },
      [&] { node_is_gone = true; });
  const KeeperTools tools{poller, channel, tree, scratch, scratch_root, environment, null_device.get()};
  std::optional<Run> run;
  std::optional<Warden> warden;
  const auto start = [&](StartProcess order) {
    if (rules.memory_pool > 0)
      order.memory_terms = {rules.memory_pool, cgroup.limit_to(order.limits.memory > 0 ? order.limits.memory
                                                                                       : rules.memory_pool)};
    // If the kernel must choose among the node's tasks, those that reserved nothing go first.
    if (!rules.cgroup.empty())
      write_kernel_file("/proc/self/oom_score_adj", order.limits.memory > 0 ? "300" : "1000");
    if (order.persona.is_guest && privacy != nullptr) {
      if (!warden) warden.emplace(poller, channel, scratch_root, *privacy);
      return warden->start(std::move(order));
    }
    warden.reset();
    run.emplace(tools, std::move(order));
  };
  Instant bored_at = never;
  const auto is_busy = [&] { return run || (warden && warden->has_lodging()); };
  const auto deadline = [&] { return run ? run->deadline() : is_busy() ? warden->deadline() : bored_at; };
  for (poller.wait(never); !node_is_gone; poller.wait(deadline())) {
    const bool was_idle = orders.empty() && !is_busy();
    for (Frame& frame : std::exchange(orders, {})) {
      if (warden && frame.type != StartProcess::type) warden->pass_in(frame);
      const Envelope order{.type = frame.type, .body = std::move(frame.body)};
      dispatch<StartProcess>(order, start);
      if (!run || run->is_over()) continue;
      dispatch<CheckpointPiece, SteerProcess, StopProcess, ShedMemory, WantOutput>(
          order, [&](const auto& message) { run->on(message); });
    }
    if (warden) warden->advance();
    if (run) run->advance();
    if (run && run->is_over()) run.reset();
    const Instant now = HostClock().now();
    if (!was_idle && privacy != nullptr) bored_at = now + idle_patience;
    if (now < bored_at) continue;
    bored_at = never;
    channel.send({KeeperIsIdle::type});
  }
  tree.kill_and_reap();
}

}  // namespace souk
