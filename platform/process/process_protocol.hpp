// Messages to and from the process service. A run is named by the agent that asked for it and a number.
#pragma once

#include <array>
#include <vector>

#include "platform/core/time.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/files/persona.hpp"

namespace souk {

enum class Stream : std::uint8_t { out, err, checkpoint };
constexpr Stream last_of(Stream /*any*/) { return Stream::checkpoint; }

inline constexpr std::array<Stream, 3> all_streams{Stream::out, Stream::err, Stream::checkpoint};

template <class T>
struct PerStream {
  T out{};
  T err{};
  T checkpoint{};

  T& operator[](Stream stream) {
    return stream == Stream::out ? out : stream == Stream::err ? err : checkpoint;
  }
  const T& operator[](Stream stream) const { return const_cast<PerStream&>(*this)[stream]; }
  bool operator==(const PerStream&) const = default;
  SOUK_FIELDS(out, err, checkpoint)
};

/// A process exits with this after saving its checkpoint.
inline constexpr int checkpoint_exit_code = 85;
inline constexpr std::size_t max_output_piece = 256 << 10;
/// Unsent output up to this size travels with the result.
inline constexpr std::size_t max_output_tail = 8 << 10;
/// The pieces of output that a run may send before it is asked for more.
inline constexpr int output_window = 4;

struct ProcessLimits {
  /// Zero stands for none. Times leave out pauses.
  Duration time{};
  std::uint64_t memory = 0;
  /// From SIGTERM to SIGKILL.
  Duration grace = 5s;
  bool checkpoints = false;
  Duration checkpoint_every{};

  SOUK_FIELDS(time, memory, grace, checkpoints, checkpoint_every)
};

/// What the node's own keeper adds to an order.
struct MemoryTerms {
  /// All that the node's tasks may use together. If it is not zero, the run sends MemoryInUse.
  std::uint64_t pool = 0;
  /// The cgroup that limits this run alone, if there is one.
  std::string cgroup;

  SOUK_FIELDS(pool, cgroup)
};

struct StartProcess {
  std::uint64_t run = 0;
  std::vector<Bytes> arguments;
  /// NAME=VALUE, on top of the few variables that describe the node's user.
  std::vector<Bytes> environment;
  /// Empty for a private directory that is removed afterwards.
  std::string directory;
  std::uint32_t umask = 022;
  ProcessLimits limits;
  PerStream<bool> discard;
  /// The process is paused from then on, even if the node has stalled.
  Instant lease_end = never;
  /// The process starts once this many bytes have come in CheckpointPiece messages.
  std::uint64_t checkpoint_size = 0;
  Persona persona;
  /// What the program needs to see besides its directory.
  std::vector<std::string> paths;
  /// The working directory in place of a private one: a new directory within the state directory, which
  /// another service has filled and will remove. It must be left alone until the first ProcessEnded.
  std::string workspace;
  /// The run starts once so many are free, and has them to itself until it ends.
  std::uint32_t gpus = 0;
  /// Their files in /dev, which the service fills in.
  std::vector<std::string> devices;
  MemoryTerms memory_terms;

  SOUK_MESSAGE(StartProcess, run, arguments, environment, directory, umask, limits, discard, lease_end,
               checkpoint_size, persona, paths, workspace, gpus, devices, memory_terms)
};

struct CheckpointPiece {
  std::uint64_t run = 0;
  Bytes data;

  SOUK_MESSAGE(CheckpointPiece, run, data)
};

struct SteerProcess {
  std::uint64_t run = 0;
  bool paused = false;
  Instant lease_end = never;

  SOUK_MESSAGE(SteerProcess, run, paused, lease_end)
};

struct StopProcess {
  std::uint64_t run = 0;
  /// Kills at once and throws the output away, where a stop asks first and delivers it.
  bool abandon = false;

  SOUK_MESSAGE(StopProcess, run, abandon)
};

/// Allows one more piece of output.
struct WantOutput {
  std::uint64_t run = 0;

  SOUK_MESSAGE(WantOutput, run)
};

/// From the service to a keeper: the run ends as out of memory if it uses more than this now. If it does not,
/// it sends MemoryInUse.
struct ShedMemory {
  std::uint64_t run = 0;
  std::uint64_t limit = 0;

  SOUK_MESSAGE(ShedMemory, run, limit)
};

/// From a keeper to the service, whenever it has changed by much.
struct MemoryInUse {
  std::uint64_t run = 0;
  std::uint64_t bytes = 0;
  /// Whether the run has a memory limit of its own.
  bool is_reserved = false;

  SOUK_MESSAGE(MemoryInUse, run, bytes, is_reserved)
};

/// The leading field of every message above.
struct RunNumber {
  std::uint64_t run = 0;

  SOUK_FIELDS(run)
};

struct ProcessOutput {
  std::uint64_t run = 0;
  Stream stream = Stream::out;
  Bytes data;

  SOUK_MESSAGE(ProcessOutput, run, stream, data)
};

enum class Ending : std::uint8_t {
  exited,
  signalled,
  cannot_start,
  time_limit,
  out_of_memory,
  /// By StopProcess, without a checkpoint.
  stopped,
  checkpointed,
  /// The node let the process down: its disk is full, say.
  node_fault,
};
constexpr Ending last_of(Ending /*any*/) { return Ending::node_fault; }

struct ProcessResult {
  Ending ending = Ending::exited;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string detail;
  WallTime started;
  WallTime finished;
  Duration run_time{};
  Duration cpu_time{};
  std::uint64_t max_rss = 0;
  PerStream<std::uint64_t> sizes;
  /// The end of each stream, if what had not been sent yet was short.
  PerStream<Bytes> tails;

  SOUK_FIELDS(ending, exit_code, signal, detail, started, finished, run_time, cpu_time, max_rss, sizes, tails)
  bool succeeded() const { return ending == Ending::exited && exit_code == 0; }
};

/// No process of the run is left. Output may still follow, until `sizes` are reached. If it never will,
/// a second ProcessEnded says so.
struct ProcessEnded {
  std::uint64_t run = 0;
  ProcessResult result;

  SOUK_MESSAGE(ProcessEnded, run, result)
};

}  // namespace souk
