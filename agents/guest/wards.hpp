// The runs of the task agents on this node. To its task agent each is a process; in truth it is a user's
// agent and its clones, wherever they are. A run ends, or is checkpointed, when all of them have come back.
#pragma once

#include "agents/protocol/guest_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Wards {
 public:
  explicit Wards(const Grant& charter) : charter_(charter) {}

  /// Takes a task agent's orders. Returns true if the message was one of them.
  bool receive(Context& context, const Envelope& envelope);
  void on_return(Context& context, Traveller traveller);
  Summons on_sighting(std::uint64_t ward, const Whereabouts& place, Instant now);
  /// Calls for checkpoints that are due, and gives up the runs that have lost an agent.
  void inspect(Context& context);

  Summons summons_for(std::uint64_t ward) const;
  /// Whether the agent has finished, in a run that goes on.
  bool has_ended(const GuestName& name) const;
  /// As last sighted.
  GuestList list(const JobId& job) const;
  bool is_empty() const { return wards_.empty(); }
  /// Agents that have been made, or read from a checkpoint.
  std::vector<Traveller> take_started() { return std::exchange(started_, {}); }
  /// Whether any run has had a new summons since the last call.
  bool take_news() { return std::exchange(has_news_, false); }

 private:
  struct Absentee {
    Roaming last;
    Instant heard_at;
  };
  struct Ward {
    Address task_agent;
    StartGuest order;
    WallTime started;
    Instant checkpoint_at = never;
    bool is_recalled = false;
    Bytes checkpoint;
    /// By clone.
    std::map<std::uint64_t, Absentee> away;
    std::map<std::uint64_t, Traveller> back;
    Bytes output;
    ProcessResult usage;
    /// Of the agent that the task started with, once that is back.
    Roaming roaming;
    std::size_t bytes_of_files = 0;
  };
  using Entry = std::map<std::uint64_t, Ward>::iterator;

  void on(Context& context, const Address& from, StartGuest order);
  void on(Context& context, const Address& from, const CheckpointPiece& piece);
  void on(Context& context, const Address& from, const StopProcess& order);
  Entry find(const Address& task_agent, std::uint64_t run);
  void set_off(Context& context, Entry entry, Traveller traveller);
  static void bequeath(Context& context, Ward& ward, bool has_succeeded);
  void close(Context& context, Entry entry, ProcessResult result);

  const Grant& charter_;
  std::map<std::uint64_t, Ward> wards_;
  std::map<std::pair<Epoch, std::uint64_t>, std::uint64_t> by_run_;
  std::map<std::uint64_t, std::uint64_t> by_task_;
  std::vector<Traveller> started_;
  bool has_news_ = false;
};

}  // namespace souk
