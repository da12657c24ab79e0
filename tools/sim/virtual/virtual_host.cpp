#include "tools/sim/virtual/virtual_host.hpp"

#include "platform/content/stockroom.hpp"
#include "platform/membership/membership_agent.hpp"

namespace souk::sim {
namespace {

/// Each turn takes some time, so that an agent that always has more to do cannot stop the world's clock.
constexpr Duration turn_time = 10us;

Roster with_stored_entries(Roster roster, const StoreReader& store) {
  Roster stored = load_roster(store, roster.self());
  for (const auto& [node, member] : stored.members()) roster.merge(member);
  for (const auto& [name, person] : stored.people()) roster.merge(person);
  roster.invitations() = stored.invitations();
  return roster;
}

}  // namespace

/// Everything that a crash destroys.
struct VirtualHost::Node {
  explicit Node(VirtualHost& host)
      : alarm(host.world_, [&host] { host.take_turn(); }),
        store(host.world_, host.disk_, [&host] { host.wake_by(host.world_.now()); }),
        roster(with_stored_entries(host.first_roster_, store)),
        transport(host.network_, roster,
                  [this, &host](NodeId neighbour, const Bytes& packet) {
                    unread.emplace_back(neighbour, packet);
                    host.wake_by(host.world_.now());
                  }),
        processes(host.world_, host.clock_, host.programs, host),
        file_system(host.file_system),
        files(host.world_, *file_system, store, host),
        volume(host.world_, host.disk_, *file_system),
        stockroom(volume, std::make_unique<VirtualLanes>(host.world_, host.disk_), host.id(), host),
        gauge(host.outside_use, host),
        container({host.clock_, store, roster, [&host] { return host.world_.random().next(); },
                   [&host](std::string_view event) { host.world_.tally(event); }},
                  host.incarnation_, transport) {
    container.attach(kinds::processes, processes);
    container.attach(kinds::host, gauge);
    container.attach(kinds::files, files);
    container.attach(kinds::stockroom, stockroom);
    container.station(kinds::content, std::make_shared<ContentAgent>(host.cache_limit));
    processes.workspace_at = [this](const std::string& path) { return volume.workspace_at(path); };
    container.attach(kinds::client, host.client_);
  }

  Alarm alarm;
  std::vector<std::pair<NodeId, Bytes>> unread;
  MemoryStore store;
  Roster roster;
  VirtualTransport transport;
  VirtualProcesses processes;
  std::shared_ptr<VirtualFileSystem> file_system;
  VirtualFiles files;
  VirtualVolume volume;
  Stockroom stockroom;
  VirtualGauge gauge;
  Container container;
};

VirtualHost::VirtualHost(World& world, VirtualNetwork& network, Roster roster, Setup setup)
    : world_(world),
      network_(network),
      first_roster_(std::move(roster)),
      setup_(std::move(setup)),
      clock_(world),
      client_(world, id(), *this) {}

VirtualHost::~VirtualHost() = default;

void VirtualHost::boot() {
  if (is_up()) return;
  ++incarnation_;
  clock_.reboot();
  stalled_until_ = world_.now();
  node_ = std::make_unique<Node>(*this);
  setup_(*this);
  node_->container.restore();
  wake_by(world_.now());
}

void VirtualHost::crash() {
  if (!is_up()) return;
  node_->store.crash();
  node_->processes.crash();
  node_->volume.crash();
  node_.reset();
  client_.hang_up();
}

void VirtualHost::restart() {
  crash();
  boot();
}

VirtualHost::Node& VirtualHost::node() {
  if (!is_up()) throw std::logic_error("the virtual host is down");
  return *node_;
}

Container& VirtualHost::container() { return node().container; }

Roster& VirtualHost::roster() { return node().roster; }

VirtualProcesses& VirtualHost::processes() { return node().processes; }

VirtualFiles& VirtualHost::files() { return node().files; }

VirtualVolume& VirtualHost::volume() { return node().volume; }

void VirtualHost::post(Envelope envelope) {
  if (!is_up()) return;
  node_->container.post(std::move(envelope));
  wake_by(world_.now());
}

void VirtualHost::wake_by(WorldTime time) { node_->alarm.ring_by(std::max(time, stalled_until_)); }

void VirtualHost::take_turn() {
  if (world_.now() < stalled_until_) return wake_by(stalled_until_);
  stall(turn_time);
  Container& container = node_->container;
  around_turn([&] {
    for (const auto& [neighbour, packet] : node_->unread) container.accept_packet(neighbour, packet);
    node_->unread.clear();
    container.run_batch();
  });
  wake_by(clock_.world_time_of(container.deadline()));
}

}  // namespace souk::sim
