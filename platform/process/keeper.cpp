#include "platform/process/keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <csignal>
#include <cstdlib>

#include "platform/process/run.hpp"

namespace souk {
namespace {

/// What a task is told about the node's user. The rest of the node's environment may hold secrets.
std::vector<std::string> base_environment() {
  std::vector<std::string> environment;
  for (const char* name : {"HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "PATH"}) {
    if (const char* value = std::getenv(name)) environment.push_back(std::string(name) + '=' + value);
  }
  return environment;
}

}  // namespace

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

void serve_as_keeper(Descriptor socket, const std::string& scratch_root) {
  const Descriptor child_ended = adopt_orphans();
  const Descriptor null_device(open("/dev/null", O_RDWR | O_CLOEXEC));
  const std::vector<std::string> environment = base_environment();
  Poller poller;
  poller.watch(child_ended.get(), [&] { clear_signals(child_ended); });

  ProcessTree tree;
  std::vector<Frame> orders;
  bool node_is_gone = false;
  Channel channel(
      std::move(socket), poller, [&](Frame frame) { orders.push_back(std::move(frame)); },
      [&] { node_is_gone = true; });
  const KeeperTools tools{poller, channel, tree, scratch_root, environment, null_device.get()};
  std::optional<Run> run;
  for (poller.wait(never); !node_is_gone; poller.wait(run ? run->deadline() : never)) {
    for (Frame& frame : std::exchange(orders, {})) {
      const Envelope order{.type = frame.type, .body = std::move(frame.body)};
      dispatch<StartProcess>(order, [&](StartProcess start) { run.emplace(tools, std::move(start)); });
      if (!run || run->is_over()) continue;
      dispatch<CheckpointPiece, SteerProcess, StopProcess, WantOutput>(
          order, [&](const auto& message) { run->on(message); });
    }
    if (run) run->advance();
    if (run && run->is_over()) run.reset();
  }
  tree.kill_and_reap();
}

}  // namespace souk
