// The guest processes of one job on this node. Each is started as a command would be, and takes one batch of
// turns at a time.
#pragma once

#include "agents/guest/lodgers.hpp"
#include "agents/task/preparations.hpp"

namespace souk {

class Rooms {
 public:
  /// What became of a batch. Turns that have no result did not take place.
  struct Outcome {
    std::vector<Ticket> batch;
    TurnsTaken taken;
    /// How the process ended, if one of the batch is to blame for that.
    std::optional<ProcessResult> failure;
  };

  explicit Rooms(const Grant& charter) : charter_(charter), preparations_(charter, true) {}

  /// A batch that runs for longer than `patience`, pauses left out, is killed.
  void give(Context& context, std::vector<Ticket> batch, const TakeTurns& turns, Duration patience);
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  std::vector<Outcome> take_outcomes() { return std::exchange(outcomes_, {}); }
  /// Lets that many batches run, and pauses the rest.
  void settle(Context& context, std::uint32_t cores);

  /// Undoes the batch that holds the turn.
  void interrupt(Context& context, const Ticket& ticket, bool only_if_paused);
  /// Undoes the newest batch, to free its memory.
  void evict_one(Context& context);
  void close_those_idle_since(Context& context, Instant time);

  std::uint32_t busy() const;
  bool is_empty() const { return rooms_.empty(); }

 private:
  enum class Phase { furnishing, loading, open, closing };
  struct Room {
    Phase phase = Phase::furnishing;
    std::uint64_t workspace = 0;
    std::vector<Ticket> batch;
    /// Until the process is there to take it.
    Bytes turns;
    Duration patience{};
    /// How long it has had the batch, or been loading, as of `counted_at`.
    Duration spent{};
    Instant counted_at;
    bool is_paused = false;
    Bytes errors;
    std::optional<ProcessResult> blame;
  };
  using Entry = std::map<std::uint64_t, Room>::iterator;

  void on(Context& context, const WorkspaceReady& answer);
  void on(Context& context, const ProcessOutput& output);
  void on(Context& context, ProcessEnded ended);
  void on_frame(Context& context, Entry entry, const Envelope& frame);
  void close(Context& context, Entry entry, std::optional<ProcessResult> blame);
  static void hand_in(Context& context, Entry entry);
  static void count_time(Room& room, Instant now);

  const Grant& charter_;
  Preparations preparations_;
  RangeSet unfurnished_;
  std::map<std::uint64_t, Room> rooms_;
  std::uint64_t last_room_ = 0;
  std::vector<Outcome> outcomes_;
};

}  // namespace souk
