// A simulated machine: a production container with virtual parts around it.
#pragma once

#include "platform/container/container.hpp"
#include "platform/content/content_agent.hpp"
#include "tools/sim/virtual/memory_store.hpp"
#include "tools/sim/virtual/virtual_client.hpp"
#include "tools/sim/virtual/virtual_files.hpp"
#include "tools/sim/virtual/virtual_gauge.hpp"
#include "tools/sim/virtual/virtual_network.hpp"
#include "tools/sim/virtual/virtual_processes.hpp"
#include "tools/sim/virtual/virtual_volume.hpp"

namespace souk::sim {

class VirtualHost final : private Mailbox {
 public:
  /// Defines and stations agents. Called at each boot, before durable agents are restored.
  using Setup = std::function<void(VirtualHost&)>;

  /// The host is down until `boot`. `roster` is what it knows besides the entries on its disk.
  VirtualHost(World& world, VirtualNetwork& network, Roster roster, Setup setup);
  VirtualHost(const VirtualHost&) = delete;
  VirtualHost& operator=(const VirtualHost&) = delete;
  ~VirtualHost() override;

  /// Starts the node with a higher incarnation and a new boot clock, unless it is up.
  void boot();
  /// Loses memory, processes and uncommitted batches. No agent, observer or program may be on the stack.
  void crash();
  void restart();
  /// The node handles nothing for that long. Its disk and processes work on.
  void stall(Duration duration) { stalled_until_ = std::max(stalled_until_, world_.now() + duration); }

  bool is_stalled() const { return stalled_until_ > world_.now() + 1ms; }
  bool is_up() const { return node_ != nullptr; }
  NodeId id() const { return first_roster_.self(); }
  Incarnation incarnation() const { return incarnation_; }
  World& world() { return world_; }
  VirtualClock& clock() { return clock_; }
  VirtualDisk& disk() { return disk_; }
  /// Calls are lost while the host is down.
  VirtualClient& client() { return client_; }

  /// These throw std::logic_error while the host is down.
  Container& container();
  Roster& roster();
  VirtualProcesses& processes();
  VirtualFiles& files();
  VirtualVolume& volume();

  /// For mail from a service of the caller's own. Unlike the container's, it also wakes the node.
  Mailbox& mailbox() { return *this; }

  Programs programs;
  /// For a meter: it is given each of the container's turns to run.
  std::function<void(const World::Action&)> around_turn = [](const World::Action& turn) { turn(); };
  /// What the node finds when it measures its host. With no cores, it is never slowed.
  HostUse outside_use;
  std::uint64_t cache_limit = default_cache_limit;
  /// Hosts that are given the same one before they boot see the same files.
  std::shared_ptr<VirtualFileSystem> file_system = std::make_shared<VirtualFileSystem>();

 private:
  struct Node;

  Node& node();
  void post(Envelope envelope) override;
  void wake_by(WorldTime time);
  void take_turn();

  World& world_;
  VirtualNetwork& network_;
  Roster first_roster_;
  Setup setup_;
  VirtualClock clock_;
  VirtualDisk disk_;
  VirtualClient client_;
  Incarnation incarnation_ = 0;
  WorldTime stalled_until_{};
  std::unique_ptr<Node> node_;
};

}  // namespace souk::sim
