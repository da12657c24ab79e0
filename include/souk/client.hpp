// Submits jobs to a grid and follows them, as the `souk` command does. Link with souk::client.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace souk::client {

/// What every call here throws. Its text is one sentence, with the cause and the remedy.
class Error : public std::runtime_error {
 public:
  /// The values are the exit statuses that the command has for them.
  enum class Kind { failed = 1, bad_input = 2, unreachable = 3 };

  Error(Kind kind, const std::string& sentence) : std::runtime_error(sentence), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// An option of `souk submit`, without its dashes: {"array", "1-100"}, {"mem", "4G"} or {"scratch"}.
struct Option {
  std::string name;
  std::optional<std::string> value = std::nullopt;
};

enum class State { queued, running, done, failed, cancelled };
enum class Stream { out, err };

struct TaskCounts {
  std::uint64_t total = 0;
  std::uint64_t queued = 0;
  std::uint64_t running = 0;
  std::uint64_t done = 0;
  std::uint64_t failed = 0;
  std::uint64_t cancelled = 0;
};

struct Status {
  std::string name;
  State state = State::queued;
  /// No task is left on any node. For a cancelled job that is a little after the cancel.
  bool has_ended = false;
  TaskCounts tasks;
  /// In credits.
  double spent = 0;
};

struct Task {
  std::uint64_t number = 0;
  State state = State::queued;
  /// Empty until it has been placed.
  std::string node;
  std::uint32_t attempts = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;
  /// Why it failed: a word such as "time-limit", and a phrase for people.
  std::string reason;
  std::string detail;
  std::chrono::microseconds run_time{};
  std::chrono::microseconds cpu_time{};
  /// In bytes.
  std::uint64_t max_rss = 0;
  /// In a workflow: such as "stack" or "migrate:3".
  std::string name;
  /// For an agent: how often it has moved. `node` is where it is, or has ended.
  std::uint64_t hops = 0;
};

/// A job on the grid, which goes on whatever becomes of this object or this program.
class Job {
 public:
  /// As the command takes it: 42, or 42@NODE.
  std::string id() const;
  Status status() const;
  /// Returns when the job has ended and its staged outputs are here, however long its home is away.
  Status wait() const;
  /// The same, but it also returns when the time is up, and throws if the home is away by then.
  Status wait_for(std::chrono::milliseconds timeout) const;
  /// Returns once the order is on disk. `wait` returns when the processes are gone.
  Status cancel() const;

  std::vector<Task> tasks() const;
  /// What the tasks, or that one, have written so far, in task order.
  std::string logs(Stream stream = Stream::out, std::optional<std::uint64_t> task = std::nullopt) const;
  /// The same in pieces, for output that is too long to hold.
  void read_logs(const std::function<void(std::string_view)>& take, Stream stream = Stream::out,
                 std::optional<std::uint64_t> task = std::nullopt) const;

 private:
  friend class Grid;
  struct Parts;
  explicit Job(std::shared_ptr<Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<Parts> parts_;
};

/// A line to a grid. Its copies and its jobs share that line, so only one thread at a time may use them.
class Grid {
 public:
  /// Through the node or login in that state directory; by default, the one that the command would use.
  explicit Grid(const std::optional<std::string>& directory = std::nullopt);

  /// From this program's directory and environment. Returns once the job is on disk. A command of one word
  /// that ends in .toml is a workflow file.
  Job submit(std::vector<std::string> command, const std::vector<Option>& options = {}) const;
  /// From 42, 42@NODE or "last".
  Job job(const std::string& id) const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace souk::client
