// Grants a job's tasks to task agents, renews their leases, takes their reports and replaces the lost.
//
// A lapse changes nothing by itself. Tasks are taken from a silent agent only when there is somewhere else to
// run them, so an agent that comes back before then goes on where it paused.
#pragma once

#include <set>

#include "agents/protocol/placement_protocol.hpp"
#include "agents/request/task_table.hpp"

namespace souk {

class Dispatcher {
 public:
  Dispatcher(JobState& state, const JobSpec& spec, TaskTable& table)
      : state_(state), spec_(spec), table_(table) {}

  /// Gives every posting a whole lease afresh: one may have been renewed just before.
  void load(Context& context);
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void on_departed(Context& context, Epoch epoch);
  void on_restart_of(Context& context, NodeId node);
  /// Looks for lapses when it is time to.
  void inspect(Context& context);
  void write_postings(Context& context);
  void call_roll(Context& context);
  void dismiss_all(Context& context);

  bool holds_tasks() const;
  /// What the broker has not heard yet, if anything.
  std::optional<Demand> take_demand(bool may_grant);
  void tell_broker_everything();

 private:
  struct Tracked : Posting {
    Instant heard_at;
    Instant lapse_at = never;
    /// Not zero while a roll call is unanswered.
    std::uint64_t roll = 0;
    bool has_reported = false;
    bool restless = false;

    /// Its tasks may be granted elsewhere.
    bool is_available(Instant now) const { return parked || now >= lapse_at; }
  };

  void on(Context& context, const Address& from, const Place& place);
  void on(Context& context, const Address& from, const Rebalance& order);
  void on(Context& context, const Address& from, const Renew& renewal);
  void on(Context& context, const Address& from, Report report);
  void on(Context& context, const Address& from, const FetchCheckpoint& request);
  void on(Context& context, const Address& from, const Undeliverable& bounce);

  void grant(Context& context, const Place& place);
  void move(Context& context, Tracked& posting, const Place& place);
  void accept(Context& context, Tracked& posting, Outcome outcome);
  void end_contest(Context& context, const Tracked& winner, TaskIndex task);
  void take_holdings(Context& context, Tracked& posting, Report& report);
  void reclaim(Context& context, Tracked& posting, bool is_gone);
  void inspect(Context& context, Tracked& posting);
  void roll_call(Context& context, Tracked& posting, bool wants_reports);
  void touch(const Tracked& posting);
  Tracked* find(Epoch epoch);
  static Address address_of(const Context& context, const Posting& posting);
  std::optional<Rate> bid_on(NodeId node) const;

  JobState& state_;
  const JobSpec& spec_;
  TaskTable& table_;
  std::map<Epoch, Tracked> postings_;
  /// The postings whose tasks may be granted elsewhere, and those with contested tasks.
  std::set<Epoch> available_;
  std::set<Epoch> contesting_;
  std::set<Epoch> unsaved_;
  std::map<Epoch, std::uint64_t> running_counts_;
  std::uint64_t running_ = 0;
  Demand news_;
  std::optional<std::uint64_t> told_queued_;
  Instant inspect_at_ = never;
};

}  // namespace souk
