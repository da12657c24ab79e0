#include "tools/sim/faults/trial.hpp"

#include <atomic>
#include <mutex>
#include <thread>

#include "agents/protocol/node_protocol.hpp"
#include "tools/sim/faults/bookers.hpp"
#include "tools/sim/faults/treasury.hpp"
#include "tools/sim/faults/users.hpp"

namespace souk::sim {
namespace {

constexpr WorldTime troubles_end = 30s;
/// The longest fault that may still be running, and then the longest lease with its margin.
constexpr Duration recovery_time = 16s + 11s;
constexpr Duration longest_wait = 2h;
constexpr Duration time_to_clear_up = 60s;
constexpr Duration check_interval = 500ms;
constexpr std::uint64_t max_events = 1'000'000;

bool is_moving_a_job(VirtualHost& host) {
  return !host.disk().scan(keys_under(make_key(tables::handovers, {})), {.rows = 1}).empty();
}

void await_jobs(Site& site, Auditor& auditor) {
  World& world = site.world();
  // A submission or order that is held up on a stalled node must still be waited for.
  const auto is_settled = [&] {
    return std::ranges::all_of(
        site.hosts(), [](VirtualHost& host) { return !host.is_stalled() && !is_moving_a_job(host); });
  };
  for (int calm_checks = 0; calm_checks < 10;) {
    world.run_for(check_interval);
    if (world.now() > troubles_end + recovery_time) auditor.check_for_idle_cores();
    const std::vector<StoredJob> jobs = auditor.stored_jobs();
    const auto open = std::ranges::find_if(jobs, [](const StoredJob& job) { return !job.state.finished; });
    calm_checks = open == jobs.end() && is_settled() ? calm_checks + 1 : 0;
    require(world.now() < longest_wait, "job {} never finishes",
            open == jobs.end() ? "that is moving" : open->state.name);
  }
}

void await_empty_nodes(Site& site, const Auditor& auditor) {
  const auto is_empty = [&] {
    return !auditor.has_processes() && std::ranges::all_of(site.hosts(), [&](VirtualHost& host) {
      return host.processes().run_count() == 0 && host.volume().workspace_count() == 0 &&
             site.node(host.id()).is_vacant();
    });
  };
  require(is_empty() || site.world().run_until(is_empty, time_to_clear_up),
          "a process, a workspace or a task agent outlives its job");
}

}  // namespace

Verdict run_trial(std::uint64_t seed, const Narrator& narrator) {
  Site site(seed, narrator);
  World& world = site.world();
  world.max_events = max_events;
  std::deque<PlannedJob> jobs;
  Auditor auditor(site, jobs);
  Mischief mischief(site, troubles_end);
  Users users(site, mischief, jobs, troubles_end);
  Bookers bookers(site, mischief, jobs, troubles_end);
  if (narrator) world.on_tally = [&](std::string_view event) { site.narrate("    ({})", event); };
  Verdict verdict;
  try {
    for (VirtualHost& host : site.hosts()) host.boot();
    world.run_until([&] { return mischief.between_events(), false; }, troubles_end);
    mischief.heal();
    await_jobs(site, auditor);
    await_empty_nodes(site, auditor);
    users.check_results(auditor);
    bookers.check_and_cancel();
    check_final_accounts(site, auditor.stored_jobs());
  } catch (const std::exception& error) {
    verdict.breach = {seed, fmt::format("{}, at {:.3f} s", error.what(), in_seconds(world.now()))};
  }
  verdict.tallies = world.tallies();
  verdict.events = world.events_run();
  verdict.digest = world.digest();
  return verdict;
}

Verdict run_trials(std::uint64_t first_seed, std::uint64_t count) {
  Verdict all;
  std::mutex mutex;
  std::atomic<std::uint64_t> started = 0;
  const auto work = [&] {
    for (std::uint64_t index = started++; index < count; index = started++) {
      Verdict one = run_trial(first_seed + index);
      const std::scoped_lock lock(mutex);
      for (const auto& [name, times] : one.tallies) all.tallies[name] += times;
      all.events += one.events;
      all.digest += one.digest;
      if (one.breach && (!all.breach || one.breach->seed < all.breach->seed))
        all.breach = std::move(one.breach);
      if (all.breach) started = count;
    }
  };
  std::vector<std::thread> threads;
  while (threads.size() + 1 < std::min<std::uint64_t>(count, std::thread::hardware_concurrency()))
    threads.emplace_back(work);
  work();
  for (std::thread& thread : threads) thread.join();
  return all;
}

}  // namespace souk::sim
