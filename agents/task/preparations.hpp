// Has the working directories of a task agent's next tasks filled with their inputs, ahead of their start.
#pragma once

#include "agents/protocol/grant_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Preparations {
 public:
  struct Workspace {
    std::uint64_t number = 0;
    std::string directory;
  };
  /// A task that cannot start here. With neither sentence, home is to find its inputs and grant it again.
  struct Failure {
    TaskIndex task = 0;
    std::string node_fault;
    std::string lost_input;
  };

  /// A user's agent works in the directories of its guest processes. Its tasks have their own only to take
  /// their outputs, and to fetch what earlier steps have made.
  explicit Preparations(const Grant& grant, bool is_for_guest_processes = false)
      : grant_(grant), is_for_guest_processes_(is_for_guest_processes) {}

  bool are_needed() const;
  /// Prepares for the first of `waiting`, and discards what was prepared for other tasks.
  void settle(Context& context, const RangeSet& waiting, std::size_t started);
  std::optional<Failure> on(Context& context, const WorkspaceReady& answer);

  const RangeSet& ready() const { return ready_; }
  /// Tasks that wait for files, and not for cores.
  std::uint64_t preparing() const { return prepared_.size() - ready_.size(); }
  /// The caller discards it.
  Workspace take(TaskIndex task);
  /// What home has not heard yet of transfers.
  Shipping take_shipping() { return std::exchange(shipping_, {}); }

 private:
  struct Entry {
    Workspace workspace;
    Instant retry_at = never;
    std::uint32_t refusals = 0;
  };

  void prepare(Context& context, TaskIndex task, Entry& entry);
  const TaskInputs* own_inputs(TaskIndex task) const;
  bool is_from_home(TaskIndex task, const Blob& blob) const;

  const Grant& grant_;
  bool is_for_guest_processes_;
  std::map<TaskIndex, Entry> prepared_;
  RangeSet ready_;
  std::uint64_t last_number_ = 0;
  std::uint64_t last_size_ = 0;
  Shipping shipping_;
};

}  // namespace souk
