// What it costs one home to keep a large grid busy.
#include <ctime>
#include <filesystem>

#include "agents/protocol/job_protocol.hpp"
#include "agents/staff.hpp"
#include "platform/process/private_directory.hpp"
#include "platform/store/sqlite_store.hpp"
#include "tools/cli/commands.hpp"
#include "tools/sim/commands.hpp"
#include "tools/sim/report.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::sim {
namespace {

constexpr std::uint32_t cores_a_worker = 4;
constexpr Duration time_to_form_clusters = 20s;

std::chrono::nanoseconds cpu_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Counts the CPU time of a host's turns, which also pass on its clock, and repeats its commits in SQLite.
class HomeMeter {
 public:
  explicit HomeMeter(VirtualHost& home) : home_(home) {
    home.around_turn = [this](const World::Action& turn) {
      const auto began = cpu_clock(CLOCK_THREAD_CPUTIME_ID);
      turn();
      const auto spent = cpu_clock(CLOCK_THREAD_CPUTIME_ID) - began;
      agents_ += spent;
      home_.stall(std::chrono::duration_cast<Duration>(spent));
    };
    home.disk().on_commit = [this](const std::vector<Write>& batch) {
      if (home_.world().now() != commit_time_) commit();
      commit_time_ = home_.world().now();
      writes_.insert(writes_.end(), batch.begin(), batch.end());
    };
  }

  double agent_seconds() const { return std::chrono::duration<double>(agents_).count(); }
  /// The store has the only other thread.
  double store_seconds() {
    commit();
    store_.flush();
    return std::chrono::duration<double>(cpu_clock(CLOCK_PROCESS_CPUTIME_ID) -
                                         cpu_clock(CLOCK_THREAD_CPUTIME_ID))
        .count();
  }

 private:
  void commit() {
    if (writes_.empty()) return;
    store_.submit(std::exchange(writes_, {}));
    store_.flush();
  }

  VirtualHost& home_;
  PrivateDirectory directory_{std::filesystem::temp_directory_path()};
  SqliteStore store_{directory_.path() + "/store", [] {}};
  std::chrono::nanoseconds agents_{};
  WorldTime commit_time_{};
  std::vector<Write> writes_;
};

void run_array(VirtualHost& home, std::uint64_t tasks) {
  Submit array;
  array.spec.recipe.command = {"work"};
  array.spec.numbers = TaskNumbers::from_one_to(tasks);
  const auto accepted = home.client().ask_for<Submitted>(address_at(home.id(), kinds::desk), array);
  if (!accepted) throw Error(Fault::operation, "the simulated home refused the job");
  for (std::uint64_t done = 0;;) {
    const auto status = home.client().ask_for<JobStatus>({home.id(), accepted->job}, AskStatus{10s}, 1min);
    if (status && status->state == State::done) return;
    if (!status || std::exchange(done, status->tasks.done) == status->tasks.done)
      throw Error(Fault::operation, "the simulated job made no progress for ten seconds");
  }
}

int feed(const Arguments& arguments) {
  const auto workers = parse_count("--nodes", arguments.value("nodes").value_or("1000"), 1, 10'000);
  const auto tasks = parse_count("--tasks", arguments.value("tasks").value_or("1000000"), 1, 10'000'000);
  const auto milliseconds = parse_count("--task-ms", arguments.value("task-ms").value_or("100"), 1, 5000);
  const Duration run_time = milliseconds * 1ms;
  std::vector<Member> members = make_members(workers + 1);
  for (Member& member : members) {
    member.group = "default";
    member.cores = &member == &members.front() ? 0 : cores_a_worker;
  }
  VirtualGrid grid(seed_of(arguments), members, [](VirtualHost& host) {
    staff_node(host.container(), host.roster(), {{host.roster().own().cores, std::uint64_t{8} << 30}});
  });
  for (VirtualHost& host : grid.hosts)
    host.programs.behaviour = [run_time](const RunFacts& /*run*/) { return Program{run_time}; };
  grid.boot();
  grid.world.run_for(time_to_form_clusters);

  VirtualHost& home = grid.hosts.front();
  const auto packets = [&] {
    return grid.network.sent_by(home.id()).packets + grid.network.received_by(home.id()).packets;
  };
  const std::uint64_t packets_before = packets();
  const WorldTime began = grid.world.now();
  HomeMeter meter(home);
  run_array(home, tasks);
  const auto count = static_cast<double>(tasks);
  const double seconds = in_seconds(grid.world.now() - began);
  print_report(arguments, {{"agents_us", 1e6 * meter.agent_seconds() / count},
                           {"store_us", 1e6 * meter.store_seconds() / count},
                           {"packets", static_cast<double>(packets() - packets_before) / count},
                           {"tasks_per_second", count / seconds},
                           {"utilisation", count * in_seconds(run_time) / seconds / cores_a_worker /
                                               static_cast<double>(workers)}});
  return 0;
}

}  // namespace

Command feed_command() {
  return {.name = "feed",
          .group = "Experiments",
          .summary = "Measure a home's CPU time and packets for each task, on a large grid",
          .options = {{"nodes", "N", "How many workers of four cores (default 1000)"},
                      {"tasks", "N", "How many tasks (default 1000000)"},
                      {"task-ms", "N", "The milliseconds that each takes (default 100)"},
                      {"seed", "N", "The seed (default 1)"},
                      json_option()},
          .run = feed};
}

}  // namespace souk::sim
