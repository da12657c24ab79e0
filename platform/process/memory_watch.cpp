#include "platform/process/memory_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "platform/host/kernel_files.hpp"
#include "platform/process/process_tree.hpp"

namespace souk {
namespace {

constexpr Duration weigh_interval = 100ms;
constexpr Duration kill_count_interval = 1s;
constexpr std::uint64_t newsworthy_bytes = 4 << 20;
/// An exact weighing walks every page, so it takes no more than one part in this many of the time.
constexpr int rest_after_exact = 50;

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
  const Instant now = clock_.now();
  if (processes.size() < 2 || (estimate <= limit && (now < weigh_exactly_at_ || rough < newsworthy_bytes)))
    return estimate;
  const std::uint64_t exact = memory_of(processes, true);
  weigh_exactly_at_ = now + rest_after_exact * (clock_.now() - now);
  overcount_ = rough - std::min(rough, exact);
  sharers_ = processes.size();
  return exact;
}

bool MemoryWatch::weigh(const std::vector<pid_t>& processes) {
  const std::uint64_t allowed = std::min(limit(), shed_to_.value_or(limit()));
  if (std::exchange(shed_to_, std::nullopt)) told_.reset();
  weight_ = weight_of(processes, allowed);
  // An estimate may count shared pages twice.
  if (processes.size() < 2 || weight_ > allowed || sharers_ == processes.size())
    peak_ = std::max(peak_, weight_);
  const Instant now = clock_.now();
  weigh_at_ = now + weigh_interval;
  if (order_.memory_terms.cgroup.empty() && now >= count_kills_at_ && !processes.empty()) {
    kills_ = count_kills();
    count_kills_at_ = now + kill_count_interval;
  }
  if (weight_ > allowed && !passed_) passed_ = allowed;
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
