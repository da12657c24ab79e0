#include "platform/process/memory_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "platform/host/kernel_files.hpp"
#include "platform/process/memory_guard.hpp"
#include "platform/process/process_tree.hpp"

namespace souk {
namespace {

constexpr Duration weigh_interval = 100ms;
constexpr Duration kill_count_interval = 1s;
constexpr std::uint64_t newsworthy_bytes = 4 << 20;
/// An exact weighing walks every page. It is followed by a rest so many times as long, or by the short one if
/// the estimate is in doubt.
constexpr int long_rest = 50;
constexpr int short_rest = 5;

}  // namespace

void MemoryWatch::start(Instant now) {
  if (limit() > 0) weigh_at_ = now + weigh_interval;
  if (!order_.memory_terms.cgroup.empty()) kills_ = count_kills();
}

void MemoryWatch::on(const ShedMemory& order) {
  shed_to_ = order.limit;
  weigh_at_ = {};
}

std::uint64_t MemoryWatch::count_kills() const {
  const std::string& cgroup = order_.memory_terms.cgroup;
  return number_after(read_kernel_file(cgroup.empty() ? "/proc/vmstat" : cgroup + "/memory.events"),
                      "oom_kill ");
}

std::uint64_t MemoryWatch::weight_of(const std::vector<pid_t>& processes, std::uint64_t limit) {
  const std::uint64_t rough = memory_of(processes, false);
  if (processes.size() < sharers_) overcount_ = 0;
  const std::uint64_t estimate = rough - std::min(rough, overcount_);
  if (processes.size() < 2 || rough < newsworthy_bytes) sharers_ = processes.size();
  if (processes.size() < 2 ||
      (estimate <= limit && (rough < newsworthy_bytes || !is_exact_due(processes.size()))))
    return estimate;
  const Instant start = clock_.now();
  std::uint64_t exact = memory_of(processes, true);
  // A child that has yet to exec shows its parent's memory as its own.
  if (exact > limit) exact = std::min(exact, memory_of(processes, true));
  exact_at_ = clock_.now();
  exact_took_ = exact_at_ - start;
  overcount_ = rough - std::min(rough, exact);
  sharers_ = processes.size();
  available_ = overcount_ > newsworthy_bytes ? read_host_memory().available : 0;
  return exact;
}

bool MemoryWatch::is_exact_due(std::size_t processes) const {
  const Duration rest = clock_.now() - exact_at_;
  if (rest < short_rest * exact_took_) return false;
  // A write to a shared page copies it, which only the host's free memory shows.
  return rest >= long_rest * exact_took_ || processes != sharers_ ||
         (available_ > 0 && read_host_memory().available + overcount_ / 16 < available_);
}

bool MemoryWatch::weigh(const std::vector<pid_t>& processes) {
  const std::uint64_t allowed = std::min(limit(), shed_to_.value_or(limit()));
  if (std::exchange(shed_to_, std::nullopt)) told_.reset();
  const std::uint64_t weight = weight_of(processes, allowed);
  const bool is_sure = sharers_ == processes.size();
  // An estimate that counts a new fork's pages twice must not cost another task its life.
  weight_ = is_sure ? weight : std::min(weight_, weight);
  peak_ = std::max(peak_, weight_);
  const Instant now = clock_.now();
  weigh_at_ = now + weigh_interval;
  if (order_.memory_terms.cgroup.empty() && now >= count_kills_at_ && !processes.empty()) {
    kills_ = count_kills();
    count_kills_at_ = now + kill_count_interval;
  }
  if (weight > allowed && !passed_) passed_ = allowed;
  return passed_ || was_killed_by_kernel({});
}

std::optional<MemoryInUse> MemoryWatch::take_news() {
  const bool is_known = told_ && std::max(*told_, weight_) - std::min(*told_, weight_) < newsworthy_bytes;
  if (order_.memory_terms.pool == 0 || passed_ || is_known) return std::nullopt;
  told_ = weight_;
  return MemoryInUse{order_.run, weight_, order_.limits.memory > 0};
}

/// Without a cgroup there is only the host's count, which proves nothing unless the program was killed too.
bool MemoryWatch::was_killed_by_kernel(const ProcessResult& result) const {
  const bool has_cgroup = !order_.memory_terms.cgroup.empty();
  const bool was_killed = result.signal == SIGKILL || result.exit_code == 128 + SIGKILL;
  return kills_ && (has_cgroup || was_killed) && count_kills() > *kills_;
}

std::string MemoryWatch::explain(std::uint64_t peak) const {
  const std::string figures =
      fmt::format("its limit was {} MiB and its peak {} MiB", passed_.value_or(limit()) >> 20, peak >> 20);
  if (!passed_ && order_.memory_terms.cgroup.empty()) return "the host had none left; " + figures;
  return order_.limits.memory > 0 ? figures : figures + "; without --mem a task gets what its node can spare";
}

}  // namespace souk
