// The agent that travels with a range of tasks, bids for cores where it lands, and runs them.
//
// It writes nothing to disk. If it is lost, its home grants the tasks again under a higher epoch.
#pragma once

#include "agents/task/haggler.hpp"
#include "agents/task/runs.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class TaskAgent final : public Agent {
 public:
  explicit TaskAgent(Grant grant)
      : grant_(std::move(grant)),
        outbox_(grant_.reports_sent),
        runs_(grant_, outbox_),
        preparations_(grant_) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  void on_restart_of(Context& context, NodeId node) override;
  Archive state() const override { return archive(grant_); }
  std::string remark() const override;

 private:
  /// Each is final but for a later one, or a move.
  enum class Course { working, leaving, parked, cancelled, dismissed };

  void on(Context& context, const Address& from, const Confirm& confirm);
  void on(Context& context, const Address& from, const RollCall& call);
  void on(Context& context, const Address& from, const Receipt& receipt);
  void on(Context& context, const Address& from, const Recall& recall);
  void on(Context& context, const Address& from, const MoveTo& order);
  void on(Context& context, const Address& from, const Dismiss& dismissal);
  void on(Context& context, const Address& from, const Undeliverable& bounce);
  void on(Context& context, const Address& from, const Allotment& allotment);
  void on(Context& context, const Address& from, const Vacate& order);
  void on(Context& context, const Address& from, const Bill& bill);
  void on(Context& context, const Address& from, const WorkspaceReady& answer);
  void on(Context& context, const Address& from, const Rivalry& rivalry);

  Address home(const Context& context) const { return {grant_.home, job_of(context.self().agent)}; }
  /// Whom it claims cores from.
  Address landlord(const Context& context) const;
  bool has_lease(Instant now) const { return now < lease_end_; }
  RangeSet startable(Instant now) const;
  void dismiss(Context& context);
  void renew(Context& context);
  void keep_lease(Context& context);
  bool is_restless(Instant now) const;
  bool should_start_afresh(Instant now) const;
  void note_pauses(Context& context);
  void note_ends(Context& context);
  /// Returns true if the claim has changed.
  bool claim(Context& context);
  void schedule_receipts(Instant now);
  void report(Context& context);

  Grant grant_;
  Outbox outbox_;
  Runs runs_;
  Preparations preparations_;
  Course course_ = Course::working;
  /// Checkpointed, and not to start again until home has the checkpoint.
  RangeSet in_transit_;
  Haggler haggler_;
  Credits reported_charges_;
  Instant arrived_at_;
  Claim claimed_;
  bool claim_is_known_ = false;
  Instant lease_end_;
  Instant heard_at_;
  Instant renew_at_;
  Duration restraint_{};
  /// Set on a node that is stopping, and put off by any progress.
  Instant give_up_at_ = never;
  bool was_confirmed_ = false;
  /// The time that its tasks have spent outbid here, averaged over them.
  Duration time_outbid_{};
  Instant claimed_at_;
  Instant last_outbid_at_;
  /// As in the latest allotment.
  bool owner_first_ = false;
  /// The tasks that home is to show as paused, and whether for the node's owner.
  std::pair<RangeSet, bool> shown_paused_;
};

}  // namespace souk
