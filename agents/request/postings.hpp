// Home's records of a job's task agents: who holds which tasks, and what of that is unsaved or untold.
#pragma once

#include <set>

#include "agents/protocol/placement_protocol.hpp"
#include "agents/request/job_records.hpp"

namespace souk {

/// A posting with what is known of it only in memory.
struct TrackedPosting : Posting {
  Instant heard_at;
  Instant lapse_at = never;
  /// Not zero while a roll call is unanswered.
  std::uint64_t roll = 0;
  bool has_reported = false;
  bool restless = false;
  std::uint64_t fetching = 0;
  std::optional<Renew> early_renewal;
  /// What others spend on its node, in credits an hour.
  double rivalry = 0;
  bool has_current_terms = false;
  std::optional<Mandate> mandate;

  /// Its tasks may be granted elsewhere.
  bool is_available(Instant now) const { return parked || now >= lapse_at; }
};

inline Address address_of(const Context& context, const Posting& posting) {
  return {posting.node, task_agent_id(context.self().agent, posting.epoch)};
}

class Postings {
 public:
  struct ShippingNews {
    NodeId node{};
    Duration lease{};
    Shipping shipping;
  };

  explicit Postings(JobState& state) : state_(state) {}

  TrackedPosting& add(TrackedPosting posting);
  TrackedPosting* find(Epoch epoch);
  std::map<Epoch, TrackedPosting>& all() { return all_; }
  const std::map<Epoch, TrackedPosting>& all() const { return all_; }
  /// Those whose tasks may be granted elsewhere, as of the last `write`.
  const std::set<Epoch>& available() const { return available_; }
  bool holds_tasks() const;
  /// How many tasks the agents may have under way at once, leaving out those that are `available`.
  std::uint64_t tasks_held() const;

  /// To be called after any change, which `write` then saves and the broker hears of.
  void touch(const TrackedPosting& posting);
  /// Drops those that hold nothing.
  void write(Context& context);

  /// Takes the task from any other agent that contests it.
  void end_contest(Context& context, const TrackedPosting& winner, TaskIndex task);
  /// Takes a contested task from the agent that it was granted to again.
  void take_from_holder(Context& context, TaskIndex task);
  void take_from_all(Context& context, TaskIndex task);
  void dismiss_all(Context& context);

  void note_shipping(const Posting& posting, Shipping shipping);
  std::vector<ShippingNews> take_shipping() { return std::exchange(shipping_, {}); }
  Conduct& conduct_of(NodeId node) { return news_.conduct[node]; }
  /// The loads and conduct that the broker has not heard of.
  Demand take_news() { return std::exchange(news_, {}); }

 private:
  void take_away(Context& context, TrackedPosting& posting, TaskIndex task);

  JobState& state_;
  std::map<Epoch, TrackedPosting> all_;
  std::set<Epoch> available_;
  /// Those with contested tasks.
  std::set<Epoch> contesting_;
  std::set<Epoch> unsaved_;
  std::map<Epoch, std::uint64_t> running_counts_;
  std::uint64_t running_ = 0;
  /// Only of those that have paused tasks.
  std::map<Epoch, std::uint64_t> paused_counts_;
  Demand news_;
  std::vector<ShippingNews> shipping_;
};

}  // namespace souk
