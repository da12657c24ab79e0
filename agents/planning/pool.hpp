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
  std::uint32_t waiting_agents = 0;
};
using Occupancies = std::map<NodeId, Occupancy>;

struct Decisions {
  std::vector<std::pair<JobId, Place>> places;
  std::vector<std::pair<JobId, Rebalance>> recalls;
  /// When to plan again if nothing happens.
  Instant review_at = never;
};

class Pool {
 public:
  Pool(Requirements task, Occupancies& occupancies) : task_(std::move(task)), occupancies_(occupancies) {}

  void update(const JobId& id, const Demand& demand, Instant now);
  void remove(const JobId& id);
  void take_offer(NodeId node, const Offer& offer, Instant now);
  void drop_offer(NodeId node) { supplies_.erase(node); }
  void drop_offers_older_than(Instant time);
  void drop_all_offers();
  std::vector<NodeId> suppliers() const;

  /// Counts what it places as no longer queued, until the job says otherwise.
  Decisions plan(Instant now);

  bool has_queued() const { return !line_.empty(); }
  /// Whether another offer could be put to use.
  bool wants_offers() const { return has_queued() || !movable_.empty() || !out_of_touch_.empty(); }
  std::map<NodeId, Duration> resting(Instant now) const;

 private:
  struct Supply {
    Offer offer;
    Instant heard_at;
    Instant usable_from;
  };
  struct Placed {
    Load load;
    double cores = 0;
  };
  struct Job {
    std::uint64_t queued = 0;
    Duration mean_run_time{};
    std::map<Epoch, Placed> placed;
    /// Unstarted tasks by node.
    std::map<NodeId, std::uint64_t> backlog;
    std::optional<std::list<JobId>::iterator> in_line;
    bool has_succeeded = false;
    std::set<NodeId> failed_on;
  };
  struct Candidate;

  void account(const JobId& id, Job& job, const Placed& placed, bool adding);
  void judge(Job& job, NodeId node, const Conduct& conduct, Instant now);
  void set_queued(const JobId& id, Job& job, std::uint64_t queued);
  std::vector<Candidate> survey(Instant now, Decisions& decisions) const;
  void place(std::vector<Candidate>& candidates, Decisions& decisions);
  bool place_one(Candidate& candidate, std::uint64_t all_slots, Decisions& decisions);
  void recall(std::vector<Candidate>& candidates, Instant now, Decisions& decisions);
  double weight_on(const Capacity& capacity) const { return capacity.weight_of(task_.cpus, task_.memory); }

  Requirements task_;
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
  /// Agents with tasks that could be better off elsewhere.
  std::set<std::pair<JobId, Epoch>> movable_;
  Instant recall_at_;
};

}  // namespace souk
