#include "tests/support/process_rig.hpp"

#include "platform/process/process_service.hpp"
#include "platform/process/process_tree.hpp"
#include "tests/support/failure.hpp"
#include "tests/support/real_loop.hpp"
#include "tests/support/shared_nursery.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tools/sim/virtual/virtual_processes.hpp"

namespace souk::test {
namespace {

class RealProcessRig final : public ProcessRig {
 public:
  RealProcessRig() { service_.emplace(shared_nursery(), loop_.poller, inbox, 1); }

  Instant now() const override { return loop_.clock.now(); }
  bool run_until(const std::function<bool()>& condition) override { return loop_.run_until(condition); }
  bool is_paused() override { return mentions(status(), "\nState:\tT"); }
  bool is_gone() override { return status().empty(); }
  void kill_node() override { service_.reset(); }

 private:
  Service& service() override { return *service_; }
  /// A sandboxed script prints the last of the ids that its process has.
  std::string status() const {
    const std::string id = std::to_string(std::stoi(output()));
    if (!persona.is_guest) return read_file("/proc/" + id + "/status");
    for (const pid_t process : ProcessTree().descendants()) {
      std::string status = read_file("/proc/" + std::to_string(process) + "/status");
      if (mentions(status, '\t' + id + "\nNSpgid")) return status;
    }
    return {};
  }

  RealLoop loop_;
  std::optional<ProcessService> service_;
};

class VirtualProcessRig final : public ProcessRig {
 public:
  Instant now() const override { return clock_.now(); }
  bool run_until(const std::function<bool()>& condition) override { return world_.run_until(condition, 30s); }
  bool is_paused() override { return last_event_ == sim::RunEvent::paused; }
  bool is_gone() override { return last_event_ == sim::RunEvent::ended; }
  void kill_node() override { service_.crash(); }

 private:
  Service& service() override { return service_; }
  void expect(const sim::Program& program) override {
    programs_.observer = [this](const sim::RunFacts&, sim::RunEvent event) { last_event_ = event; };
    // A program that resumes prints its checkpoint.
    programs_.behaviour = [program](const sim::RunFacts& facts) {
      sim::Program resumed = program;
      resumed.out += facts.checkpoint;
      return resumed;
    };
  }

  sim::World world_{1};
  sim::VirtualClock clock_{world_};
  sim::Programs programs_;
  sim::VirtualProcesses service_{world_, clock_, programs_, inbox};
  std::optional<sim::RunEvent> last_event_;
};

}  // namespace

void ProcessRig::start(const Script& script, StartProcess order) {
  inbox.envelopes.clear();
  expect(script.program);
  order.run = run;
  order.persona = persona;
  if (order.arguments.empty()) order.arguments = {"sh", "-c", script.shell};
  send(order);
}

bool ProcessRig::await_ready() {
  return run_until([this] { return output().ends_with('\n'); });
}

ProcessResult ProcessRig::await_end() {
  if (!run_until([this] { return !inbox.all<ProcessEnded>().empty(); })) {
    throw Error(Fault::operation, "the run does not end");
  }
  return inbox.all<ProcessEnded>().front().result;
}

ProcessResult ProcessRig::finish() {
  ProcessResult result = await_end();
  const auto is_whole = [&](Stream stream) { return output(stream).size() == result.sizes[stream]; };
  while (!std::ranges::all_of(all_streams, is_whole)) {
    const std::size_t before = inbox.envelopes.size();
    send(WantOutput{run});
    if (!run_until([&] { return inbox.envelopes.size() > before; })) {
      throw Error(Fault::operation, "the output stops short");
    }
  }
  return result;
}

Bytes ProcessRig::output(Stream stream) const {
  Bytes bytes;
  for (const ProcessOutput& piece : inbox.all<ProcessOutput>()) {
    if (piece.stream == stream) bytes += piece.data;
  }
  for (const ProcessEnded& ended : inbox.all<ProcessEnded>()) bytes += ended.result.tails[stream];
  return bytes;
}

std::unique_ptr<ProcessRig> make_real_process_rig() { return std::make_unique<RealProcessRig>(); }

std::unique_ptr<ProcessRig> make_guest_process_rig(const std::string& unix_login) {
  auto rig = make_real_process_rig();
  rig->persona = {true, "alice", unix_login};
  return rig;
}

std::unique_ptr<ProcessRig> make_virtual_process_rig() { return std::make_unique<VirtualProcessRig>(); }

}  // namespace souk::test
