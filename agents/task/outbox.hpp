// Gathers a task agent's news into reports, and keeps each until home has it on disk.
#pragma once

#include <deque>

#include "agents/protocol/grant_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Outbox {
 public:
  /// What a report's receipt sets free.
  struct Freed {
    /// A run for each piece of output that it may now replace.
    std::vector<std::uint64_t> runs;
    RangeSet checkpointed;
  };

  explicit Outbox(std::uint64_t reports_sent) : receipted_(reports_sent) {}

  void add(OutputPiece piece, std::optional<std::uint64_t> run);
  void add(Outcome outcome);
  /// The next report goes no later than this.
  void schedule(Instant time) { due_at_ = sealed_ ? never : std::min(due_at_, time); }
  Instant due_at() const { return due_at_; }
  bool has_outcome_drafted() const { return !draft_.outcomes.empty(); }
  bool is_draft_large() const;

  /// Sends the draft, with the holdings that `holdings` gives.
  void send(Context& context, const Address& home, Report holdings);
  void resend(Context& context, const Address& home);
  /// Resends if no receipt has come for that long.
  void resend_if_stalled(Context& context, const Address& home, Duration patience);
  Freed take_receipt(std::uint64_t reports, Instant now);

  std::uint64_t receipted() const { return receipted_; }
  std::uint64_t sent() const { return receipted_ + unreceipted_.size(); }
  bool is_empty() const { return unreceipted_.empty() && due_at_ == never; }
  bool holds_outcomes() const;
  /// While it is, no task should start.
  bool is_backed_up() const;

 private:
  struct Sent {
    Bytes report;
    bool has_outcomes = false;
    Freed freed;
  };

  Report draft_;
  Freed draft_freed_;
  std::size_t draft_bytes_ = 0;
  Instant due_at_ = never;
  /// The report that parks an agent is its last from this node.
  bool sealed_ = false;
  std::deque<Sent> unreceipted_;
  std::size_t unreceipted_bytes_ = 0;
  std::uint64_t receipted_;
  Instant progress_at_;
};

}  // namespace souk
