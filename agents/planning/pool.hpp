// The jobs of one home that have the same needs and bid, the offers they share, and where their tasks go.
//
// Free cores are filled first, cheapest first. A busy node is sent a little work to bid with, and if another
// falls idle before that has started, it is called back.
#pragma once

#include <list>
#include <map>
#include <set>

#include "agents/planning/node_health.hpp"
#include "agents/protocol/market_protocol.hpp"

namespace souk {

/// What all the pools of a home have put on a node. Offers leave this out, so it is never stale.
struct Occupancy {
  double cores = 0;
  std::uint32_t agents = 0;
  std::uint64_t gpus = 0;
  /// By account, so that one cannot take all the places in a queue.
  std::map<std::string, std::uint32_t> waiting_agents;
};
using Occupancies = std::map<NodeId, Occupancy>;

struct Decisions {
  std::vector<std::pair<JobId, Place>> places;
  std::vector<std::pair<JobId, Rebalance>> recalls;
  /// When to plan again if nothing happens.
  Instant review_at = never;
};

/// The tasks that wait for cores.
struct Shortage {
  double cores = 0;
  /// In core-seconds, if it is known for every task.
  std::optional<double> work = 0;
};

class Pool {
 public:
  Pool(Enlist terms, Occupancies& occupancies) : terms_(std::move(terms)), occupancies_(occupancies) {}

  const Enlist& terms() const { return terms_; }

  void update(const JobId& id, const Demand& demand, Instant now);
  void shop(const JobId& id, const Shop& wish);
  void remove(const JobId& id);
  void take_offer(NodeId node, const Offer& offer, Instant now);
  void drop_offer(NodeId node) { has_news_ |= supplies_.erase(node) > 0; }
  void drop_offers_older_than(Instant time);
  void drop_all_offers();
  std::vector<NodeId> suppliers() const;

  /// Counts what it places as no longer queued, until the job says otherwise.
  Decisions plan(Instant now);
  /// A plan looks at every offer, so with many it is not made for each report.
  Duration pause_between_plans() const;

  bool has_queued() const { return !line_.empty(); }
  /// Whether another offer could be put to use.
  bool wants_offers() const {
    return has_queued() || !eager_shoppers_.empty() || !movable_.empty() || !out_of_touch_.empty() ||
           lacks_news_of_own_nodes();
  }
  std::map<NodeId, Duration> resting(Instant now) const;
  /// How long a node must stay for one of the job's tasks.
  Stay stay_of(const JobId& id) const;
  /// Only those that a new pilot would last for, and whose bids pay its floor.
  Shortage shortage(const BatchState& batch) const;
  /// `own_cores` is what the asker has put on each node.
  Survey survey_for(const JobId& id, const std::map<NodeId, double>& own_cores, Instant now) const;
  std::map<NodeId, double> cores_of(const JobId& id) const;
  /// The jobs that shop here, if nodes have come or gone since the last call.
  std::vector<JobId> take_shoppers_to_tell();

 private:
  struct Supply {
    Offer offer;
    Instant heard_at;
    Instant usable_from;
  };
  struct Placed {
    Load load;
    double cores = 0;
    Instant since;
    std::uint64_t gpus = 0;
  };
  struct Job {
    std::uint64_t queued = 0;
    Duration mean_run_time{};
    Prediction task;
    std::map<Epoch, Placed> placed;
    /// Unstarted tasks by node.
    std::map<NodeId, std::uint64_t> backlog;
    std::optional<std::list<JobId>::iterator> in_line;
    bool has_succeeded = false;
    std::set<NodeId> failed_on;
    Stay stay;
    /// The few tasks that have run longest in vain since the last success.
    std::map<std::uint64_t, Duration> cut_short;
    std::optional<std::uint64_t> room;
    /// In a workflow's lane, in place of `queued`.
    std::uint64_t ready = 0;

    Stay known_stay() const;
    void learn_stay(const Conduct& conduct);
  };
  struct Candidate;

  void account(const JobId& id, Job& job, const Placed& placed, bool adding);
  void judge(Job& job, NodeId node, const Conduct& conduct, Instant now);
  void set_queued(const JobId& id, Job& job, std::uint64_t queued);
  std::vector<Candidate> survey(Instant now, Decisions& decisions) const;
  void place(std::vector<Candidate>& candidates, Instant now, Decisions& decisions);
  bool place_one(Candidate& candidate, std::uint64_t all_slots, Instant now, Decisions& decisions);
  void recall(std::vector<Candidate>& candidates, Instant now, Decisions& decisions);
  double weight_on(const Capacity& capacity) const {
    return capacity.weight_of(terms_.needs.requirements.cpus, terms_.needs.requirements.memory);
  }
  /// A job plans its bids from offers, also once all its tasks have started.
  bool lacks_news_of_own_nodes() const {
    return terms_.job != JobId{} && supplies_.empty() && !jobs_.empty() &&
           !jobs_.begin()->second.placed.empty();
  }
  Place place_on(const Candidate& candidate, std::uint64_t tasks) const;
  NodeView view_of(const Offer& offer) const;
  void limit_by_gpus(Candidate& candidate, const Occupancy& own) const;
  void rank(Candidate& candidate) const;
  Duration run_time_on(const Job& job, const Candidate& candidate) const;
  /// The last moment at which one of the job's tasks may start there.
  Instant latest_start(const Job& job, NodeId node) const;
  bool is_worth_a_recall(NodeId from, const Candidate& taker) const;

  Enlist terms_;
  /// As the latest job to speak has them. A job with an aim has its pool to itself.
  Aim aim_;
  Prediction task_;
  Occupancies& occupancies_;
  std::map<NodeId, Supply> supplies_;
  /// Nodes whose agents have lapsed. They get time to renew before their own offers put their tasks
  /// elsewhere.
  std::set<NodeId> silent_;
  /// Nodes with work from this home whose offers have dried up. A new search also finds a new path to them.
  std::set<NodeId> out_of_touch_;
  NodeHealth health_;
  std::map<JobId, Job> jobs_;
  /// The jobs with queued tasks, in the order of their turns.
  std::list<JobId> line_;
  std::map<NodeId, std::uint32_t> waiting_agents_;
  std::map<NodeId, double> cores_;
  /// Agents with tasks that could be better off elsewhere.
  std::set<std::pair<JobId, Epoch>> movable_;

  Instant recall_at_;
  std::set<JobId> shoppers_;
  std::set<JobId> eager_shoppers_;
  bool has_news_ = false;
};

}  // namespace souk
