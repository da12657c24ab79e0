// Holds back a job that was restored from a backup, and retires it if the grid has a later copy.
//
// Nodes that stay silent are waited for only for a lease. They are asked whenever the job is in memory,
// so a later copy that comes back with one of them still ends as the only one.
#pragma once

#include "agents/protocol/restore_protocol.hpp"
#include "agents/request/job_records.hpp"

namespace souk {

/// For a restored store: has the job start with its node, and look for a later copy before it acts.
std::vector<Write> mark_as_restored(const JobId& job);

class Revival {
 public:
  void load(Context& context);
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);

  /// While it does, the job must grant, confirm, write and move nothing.
  bool holds_back() const { return mark_ && (!mark_->is_cleared || mark_->later_home); }
  /// While it may be, an order given to this copy could be lost with it.
  bool may_be_stale(const Context& context) const;

 private:
  struct Mark {
    bool is_cleared = false;
    /// Other nodes known to have no later copy, sorted.
    std::vector<NodeId> answered;
    std::optional<NodeId> later_home;
    SOUK_FIELDS(is_cleared, answered, later_home)
  };
  friend std::vector<Write> mark_as_restored(const JobId& job);

  void on(Context& context, const Address& from, const AskForCopy& question);
  void on(Context& context, const Address& from, const LaterCopy& answer);
  void on(Context& context, const Address& from, const Clearance& clearance);
  void note_answer(Context& context, const AskForCopy& question);
  void give_way(Context& context, NodeId later_home);
  void store(Context& context);
  std::vector<NodeId> unanswered(const Context& context) const;

  std::optional<Mark> mark_;
  Instant ask_at_;
  Duration gap_ = 50ms;
};

}  // namespace souk
