#include "tools/sim/virtual/virtual_processes.hpp"

namespace souk::sim {

VirtualProcesses::Keeper::Keeper(VirtualProcesses& service, const RunKey& key, const StartProcess& order)
    : run(service.clock_, service.programs_, service.mailbox_,
          {.owner = key.first, .order = order, .workspace = service.workspace_at(order.workspace)}),
      alarm(service.world_, [&service, key] { service.advance(key); }) {}

void VirtualProcesses::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node || envelope.holds<Undeliverable>()) return;
  const RunKey key{envelope.from, unpack<RunNumber>(envelope.body).run};
  dispatch<StartProcess>(envelope, [&](const StartProcess& order) {
    programs_.on_order(order);
    keepers_.try_emplace(key, *this, key, order);
  });
  const auto found = keepers_.find(key);
  if (found == keepers_.end()) return;
  Keeper& keeper = found->second;
  if (keeper.run.is_over()) return;
  dispatch<CheckpointPiece, SteerProcess, StopProcess, WantOutput>(
      envelope, [&](const auto& message) { keeper.run.on(message); });
  // A keeper is another process, so it acts on a batch of orders after the node has sent them all.
  keeper.alarm.ring_by(world_.now());
}

void VirtualProcesses::advance(RunKey key) {
  Keeper& keeper = keepers_.at(key);
  keeper.run.advance();
  if (keeper.run.is_over()) {
    keepers_.erase(key);
  } else {
    keeper.alarm.ring_by(clock_.world_time_of(keeper.run.deadline()));
  }
}

void VirtualProcesses::fail_all() {
  for (auto& [key, keeper] : keepers_) {
    if (!keeper.run.is_over()) keeper.run.fail(Ending::node_fault, "the task's keeper was killed");
  }
  keepers_.clear();
}

void VirtualProcesses::crash() {
  for (auto& [key, keeper] : keepers_) keeper.run.kill();
  keepers_.clear();
}

}  // namespace souk::sim
