#include "tools/daemon/daemon.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <thread>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "agents/staff.hpp"
#include "agents/trust/permissions.hpp"
#include "platform/content/content_agent.hpp"
#include "platform/content/disk_volume.hpp"
#include "platform/content/stockroom.hpp"
#include "platform/content/thread_lanes.hpp"
#include "platform/core/log.hpp"
#include "platform/files/file_service.hpp"
#include "platform/guest/door_service.hpp"
#include "platform/host/host_service.hpp"
#include "platform/membership/membership_agent.hpp"
#include "platform/net/curve_transport.hpp"
#include "platform/net/invitation.hpp"
#include "platform/net/listen_address.hpp"
#include "platform/net/topic.hpp"
#include "platform/process/keeper.hpp"
#include "platform/process/process_service.hpp"
#include "platform/process/trial.hpp"
#include "tools/daemon/backup_service.hpp"
#include "tools/daemon/batch/batch_service.hpp"
#include "tools/daemon/ending_screen.hpp"
#include "tools/daemon/identity.hpp"
#include "tools/daemon/node_share.hpp"

namespace souk {
namespace {

/// ZeroMQ's thread gets this long to send a stopping node's last packets.
constexpr Duration parting_time = 30ms;

Descriptor catch_stop_signals() {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  // Under nohup a hang-up is ignored, and should stay so.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaddset(&stops, SIGHUP);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigprocmask(SIG_BLOCK, &stops, nullptr);
  return Descriptor(signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK));
}

/// For the node alone: its tasks keep the limit that it was started with.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Pieces of files would otherwise get fresh pages each, which costs a transfer a quarter of its speed.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

void enter(const StateDirectory& directory) {
  umask(077);
  if (chdir(directory.path().c_str()) != 0) throw_errno("cannot enter " + directory.path().string());
  if (access(directory.store_file().c_str(), F_OK) != 0 && directory.holds_node()) {
    throw Error(Fault::operation,
                fmt::format("the store {} is missing; restore a backup, or move the directory aside "
                            "to start afresh",
                            directory.store_file()));
  }
}

/// The further nodes of `souk up --nodes` lie within the first one's directory, which is as secret as theirs.
Privacy privacy_of(const StateDirectory& directory, const NodeOptions& options) {
  const StateDirectory outer(std::filesystem::canonical(directory.path()).parent_path().parent_path());
  const bool is_sibling = std::ranges::any_of(outer.existing_siblings(), [&](const StateDirectory& sibling) {
    std::error_code missing;
    return outer.holds_node() && std::filesystem::equivalent(sibling.path(), directory.path(), missing);
  });
  Privacy privacy({(is_sibling ? outer : directory).path()});
  for (const std::string& path : options.shared_paths) privacy.share(path);
  return privacy;
}

void serve(Container& container, Poller& poller, const Descriptor& signals, const Roster& roster,
           const Staff& staff, EndingScreen& endings) {
  int stops = 0;
  poller.watch(signals.get(), [&] {
    clear_signals(signals);
    if (++stops > 1) return;
    log_info("stopping");
    endings.note_stop_signal();
    container.post(make_envelope(address_at(roster.self(), kinds::resource), {}, ShutDown{}));
  });
  for (container.run_batch(); stops == 0 || (stops == 1 && !staff.is_vacant()); container.run_batch()) {
    if (roster.own().removed || staff.has_left()) break;
    poller.wait(container.deadline());
  }
  poller.forget(signals.get());
}

}  // namespace

void run_node(const StateDirectory& directory, const NodeOptions& options, const std::string& default_name,
              const std::function<void()>& on_ready) {
  // Mistakes in these should leave no half-made node behind.
  if (!options.invitation.empty()) parse_invitation(options.invitation);
  if (!options.listen.empty()) resolve_listen_address(options.listen);
  const NodeProfile profile = profile_of(options);
  const Descriptor lock = directory.lock();
  enter(directory);
  const Privacy privacy = privacy_of(directory, options);
  Nursery nursery(directory.file("scratch"), privacy, prepare_keeper_rules(profile));
  raise_descriptor_limit();
  keep_freed_memory();

  const Descriptor signals = catch_stop_signals();
  Poller poller;
  SqliteStore store(directory.store_file(), [&poller] { poller.interrupt(); });
  const Identity identity = begin_incarnation(store, directory);
  Roster roster = load_roster(store, node_id_of(identity.keys.public_key));
  CurveTransport transport(identity.keys, options.listen, roster, poller);
  enrol(roster, store, identity.keys, transport.contact(), options, default_name);

  const HostClock clock;
  std::mt19937_64 random(identity.incarnation ^ static_cast<std::uint64_t>(roster.self()));
  Container container({clock, store, roster, std::ref(random), [](std::string_view /*event*/) {}},
                      identity.incarnation, transport);
  Gate gate(StateDirectory::call_socket, roster, poller, container, screen_call);
  Topic topic(fmt::format("ipc://{}", StateDirectory::price_socket), address_at(roster.self(), kinds::ticker),
              poller, container);
  EndingScreen endings(poller, container);
  ProcessService processes(nursery, poller,
                           profile.is_transient() ? static_cast<Mailbox&>(endings) : container,
                           profile.capacity.cpus + 1, gpus_of(options));
  FileService files(store.open_reader(), poller, container, privacy,
                    [&nursery](const CheckPaths& request) { return try_guest(nursery, request); });
  DiskVolume volume(std::filesystem::current_path(), privacy);
  Stockroom stockroom(volume, std::make_unique<ThreadLanes>(poller), roster.self(), container);
  DoorService doors(poller, container);
  BackupService backups(store, poller, container);
  HostService host(poller, container);
  std::optional<BatchService> batch;
  if (profile.batch) container.attach(kinds::batch, batch.emplace(options, roster.own(), poller, container));
  container.attach(kinds::host, host);
  container.attach(kinds::client, gate);
  container.attach(kinds::topic, topic);
  container.attach(kinds::processes, processes);
  container.attach(kinds::doors, doors);
  container.attach(kinds::files, files);
  container.attach(kinds::backups, backups);
  container.attach(kinds::stockroom, stockroom);
  container.station(kinds::content,
                    std::make_shared<ContentAgent>(options.cache.value_or(default_cache_limit)));
  transport.deliver_to([&](NodeId node, std::string_view packet) { container.accept_packet(node, packet); },
                       gate);
  const Staff staff = staff_node(container, roster, profile);
  make_jobs_private(container);
  container.restore();

  log_info("node {} is up in cluster {} with {} {} and {} of memory", roster.own().name, roster.own().group,
           profile.capacity.cpus, profile.capacity.cpus == 1 ? "cpu" : "cpus",
           format_size(profile.capacity.memory));
  on_ready();
  serve(container, poller, signals, roster, staff, endings);
  if (!store.is_full()) store.flush();
  container.run_batch();
  if (roster.members().size() > 1) std::this_thread::sleep_for(parting_time);
  if (roster.own().removed && batch) batch->cancel_all();
  if (roster.own().removed && !staff.has_left())
    throw Error(Fault::operation, "this node has been removed from its grid");
}

}  // namespace souk
