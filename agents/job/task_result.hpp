// What became of a task, and of a job.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/time.hpp"

namespace souk {

enum class State : std::uint8_t { queued, running, done, failed, cancelled };
constexpr State last_of(State /*any*/) { return State::cancelled; }
std::string_view name_of(State state);

enum class Reason : std::uint8_t {
  none,
  exit,
  signal,
  cannot_start,
  out_of_memory,
  time_limit,
  missing_output,
  node_lost,
  dependency,
};
constexpr Reason last_of(Reason /*any*/) { return Reason::dependency; }
std::string_view name_of(Reason reason);

struct Cause {
  Reason reason = Reason::none;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string detail;
  SOUK_FIELDS(reason, exit_code, signal, detail)
};

/// A phrase such as "exit code 3".
std::string describe(const Cause& cause);

/// Summed over the parts of an attempt that checkpoints divide.
struct Usage {
  std::optional<WallTime> started;
  Duration run_time{};
  Duration cpu_time{};
  std::uint64_t max_rss = 0;
  SOUK_FIELDS(started, run_time, cpu_time, max_rss)
};

/// Where a user's agent is, or has ended, and how often it has moved.
struct Roaming {
  NodeId node{};
  std::uint64_t hops = 0;
  SOUK_FIELDS(node, hops)
};

struct TaskResult {
  State state = State::queued;
  std::optional<NodeId> node;
  std::uint32_t attempts = 0;
  Cause cause;
  Usage usage;
  std::optional<WallTime> finished;
  /// In a listing, set for every task of an agent. Otherwise only if that has moved.
  std::optional<Roaming> roaming;
  SOUK_FIELDS(state, node, attempts, cause, usage, finished, roaming)

  /// Where its user would say that it is. `node` is where it started, and where its staged outputs are.
  std::optional<NodeId> whereabouts() const { return roaming && roaming->hops > 0 ? roaming->node : node; }

  /// The cause's detail then says why.
  bool is_paused() const { return state == State::running && !cause.detail.empty(); }
  /// An earlier failure stands.
  void fail_for_output(const std::string& problem) {
    if (state != State::done) return;
    state = State::failed;
    cause.reason = Reason::missing_output;
    cause.detail = problem;
  }
};

/// Tasks that failed alike. The detail is the example's.
struct FailureGroup {
  Cause cause;
  std::uint64_t count = 0;
  std::uint64_t example = 0;
  SOUK_FIELDS(cause, count, example)
};

struct TaskCounts {
  std::uint64_t total = 0;
  std::uint64_t queued = 0;
  std::uint64_t running = 0;
  std::uint64_t done = 0;
  std::uint64_t failed = 0;
  std::uint64_t cancelled = 0;
  SOUK_FIELDS(total, queued, running, done, failed, cancelled)
};

}  // namespace souk
