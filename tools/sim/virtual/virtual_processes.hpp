// The process service for simulated programs. As with real keepers, it works on while its node is stalled.
#pragma once

#include "tools/sim/virtual/virtual_clock.hpp"
#include "tools/sim/virtual/virtual_run.hpp"

namespace souk::sim {

class VirtualProcesses final : public Service {
 public:
  VirtualProcesses(World& world, const VirtualClock& clock, const Programs& programs, Mailbox& mailbox)
      : world_(world), clock_(clock), programs_(programs), mailbox_(mailbox) {}

  void handle(const Envelope& envelope) override;

  /// Counts those that are waiting to start or still have output to deliver.
  std::size_t run_count() const { return keepers_.size(); }
  /// Ends every run with `node_fault`, as when something kills the keepers.
  void fail_all();
  /// Ends every run without a word to its owner.
  void crash();

  std::function<std::shared_ptr<VirtualTree>(const std::string&)> workspace_at =
      [](const std::string& /*path*/) { return nullptr; };

 private:
  using RunKey = std::pair<Address, std::uint64_t>;

  struct Keeper {
    Keeper(VirtualProcesses& service, const RunKey& key, const StartProcess& order);

    VirtualRun run;
    Alarm alarm;
  };

  void advance(RunKey key);

  World& world_;
  const VirtualClock& clock_;
  const Programs& programs_;
  Mailbox& mailbox_;
  std::map<RunKey, Keeper> keepers_;
};

}  // namespace souk::sim
