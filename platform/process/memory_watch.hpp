// Weighs the processes of one run, and says when they have passed its limit.
#pragma once

#include <sys/types.h>

#include "platform/process/process_protocol.hpp"

namespace souk {

class MemoryWatch {
 public:
  explicit MemoryWatch(const StartProcess& order) : order_(order) {}

  void start(Instant now);
  Instant deadline() const { return weigh_at_; }
  void on(const ShedMemory& order);

  /// Returns true if the run must end.
  bool weigh(const std::vector<pid_t>& processes);
  /// What the node has yet to hear.
  std::optional<MemoryInUse> take_news();
  /// Whether the kernel has ended a process of the run, which has this result so far, for want of memory.
  bool was_killed_by_kernel(const ProcessResult& result) const;
  std::uint64_t peak() const { return peak_; }
  /// The detail of a run that is out of memory.
  std::string explain(std::uint64_t peak) const;

 private:
  std::uint64_t limit() const {
    return order_.limits.memory > 0 ? order_.limits.memory : order_.memory_terms.pool;
  }
  std::uint64_t weight_of(const std::vector<pid_t>& processes, std::uint64_t limit);
  bool is_exact_due(std::size_t processes) const;
  std::uint64_t count_kills() const;

  const StartProcess& order_;
  HostClock clock_;
  Instant weigh_at_ = never;
  std::uint64_t weight_ = 0;
  std::uint64_t peak_ = 0;
  std::optional<std::uint64_t> told_ = 0;
  std::optional<std::uint64_t> shed_to_;
  /// The limit that it was found to have passed.
  std::optional<std::uint64_t> passed_;
  /// What its processes share was counted this much too often, when there were so many of them.
  std::uint64_t overcount_ = 0;
  std::size_t sharers_ = 0;
  /// Of the last exact weighing: when it was, how long it took, and what the host had free if any was shared.
  Instant exact_at_;
  Duration exact_took_{};
  std::uint64_t available_ = 0;
  std::optional<std::uint64_t> kills_;
  Instant count_kills_at_;
};

}  // namespace souk
