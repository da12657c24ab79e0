#include "agents/planning/pool.hpp"

#include <algorithm>
#include <cmath>

#include "agents/planning/range_size.hpp"

namespace souk {
namespace {

constexpr Duration offer_lifetime = 2 * query_interval + 500ms;
constexpr Duration time_to_renew = 1s;
/// Long enough for the last recall to have shown its effect.
constexpr Duration recall_interval = 50ms;
/// A workflow queues tasks on a node on purpose, to be near their files.
constexpr Duration patience_with_plans = 2s;
/// Beyond this many nodes, ranges grow and plans get rarer, so that neither costs the home more each second.
constexpr std::size_t many_nodes = 100;
constexpr Duration plan_interval_a_node = 50us;
/// One long task says little about the others of its job.
constexpr std::uint64_t evictions_that_tell = 3;
constexpr std::uint32_t spare_waiting_agents = 4;
constexpr std::uint32_t spare_waiting_agents_of_all_pools = 64;

template <class Key, class Value>
Value value_at(const std::map<Key, Value>& values, const Key& key) {
  const auto found = values.find(key);
  return found == values.end() ? Value{} : found->second;
}

}  // namespace

struct Pool::Candidate {
  NodeId node{};
  const Offer* offer = nullptr;
  std::uint32_t slots = 0;
  std::uint64_t free_slots = 0;
  /// Cores wanted, for each core there is.
  double crowding = 0;
  /// How many more agents may wait there.
  std::uint32_t room = 0;
  bool on_probation = false;
  /// Tasks placed in this plan, by job.
  std::map<JobId, std::uint64_t> placed;

  /// What the buyer wants there already, which its rivals leave out.
  double own_cores = 0;
  std::tuple<bool, NodeRank, double> rank;
};

void Pool::Job::learn_stay(const Conduct& conduct) {
  if (conduct.succeeded) cut_short.clear();
  for (const auto& [index, time] : conduct.cut_short) {
    cut_short[index] = std::max(cut_short[index], time);
    if (cut_short.size() > evictions_that_tell)
      cut_short.erase(
          std::ranges::min_element(cut_short, {}, [](const auto& entry) { return entry.second; }));
  }
}

Stay Pool::Job::known_stay() const {
  const std::uint64_t witnesses = std::clamp<std::uint64_t>(queued + ready, 1, evictions_that_tell);
  if (stay.is_stated || cut_short.size() < witnesses) return stay;
  std::vector<Duration> times;
  times.reserve(cut_short.size());
  for (const auto& [index, time] : cut_short) times.push_back(time);
  std::ranges::sort(times, std::greater());
  return {std::max(stay.time, times[witnesses - 1])};
}

void Pool::account(const JobId& id, Job& job, const Placed& placed, bool adding) {
  const Load& load = placed.load;
  const auto change = [&]<class T>(T& total, auto amount) {
    total = adding ? total + T(amount) : total - T(amount);
  };
  Occupancy& occupancy = occupancies_[load.node];
  change(occupancy.cores, placed.cores);
  change(occupancy.gpus, placed.gpus);
  change(occupancy.agents, 1);
  change(occupancy.waiting_agents[terms_.needs.account], load.waiting > 0);
  change(cores_[load.node], placed.cores);
  change(waiting_agents_[load.node], load.waiting > 0);
  change(job.backlog[load.node], load.waiting);
  if (occupancy.agents == 0) occupancies_.erase(load.node);
  if (!adding) movable_.erase({id, load.epoch});
  if (adding && load.has_reported && (load.waiting > 0 || load.restless)) movable_.emplace(id, load.epoch);
}

void Pool::set_queued(const JobId& id, Job& job, std::uint64_t queued) {
  job.queued = queued;
  if (queued > 0 && !job.in_line) job.in_line = line_.insert(line_.end(), id);
  if (queued == 0 && job.in_line) {
    line_.erase(*job.in_line);
    job.in_line.reset();
  }
}

/// A job that has failed on every node and succeeded on none says nothing about any of them.
void Pool::judge(Job& job, NodeId node, const Conduct& conduct, Instant now) {
  health_.note(node, conduct, now);
  job.has_succeeded |= conduct.succeeded;
  job.learn_stay(conduct);
  if (job.has_succeeded || conduct.failures == 0) return;
  job.failed_on.insert(node);
  if (job.failed_on.size() < supplies_.size() || !std::ranges::includes(job.failed_on, suppliers())) return;
  for (const NodeId failed : job.failed_on) health_.absolve(failed);
}

void Pool::update(const JobId& id, const Demand& demand, Instant now) {
  Job& job = jobs_[id];
  job.mean_run_time = demand.mean_run_time;
  job.task = task_ = demand.task;
  aim_ = demand.aim;
  job.room = demand.room;
  if (!shoppers_.contains(id)) job.stay = demand.stay;
  set_queued(id, job, demand.queued);
  for (const Load& load : demand.loads) {
    const auto old = job.placed.extract(load.epoch);
    if (old) account(id, job, old.mapped(), false);
    const auto tasks = static_cast<double>(load.waiting + load.running);
    if (tasks == 0) continue;
    Placed placed{load, tasks * load.cpus.value_or(terms_.needs.requirements.cpus),
                  old ? old.mapped().since : now,
                  (load.waiting + load.running) * terms_.needs.requirements.gpus};
    if (const auto supply = supplies_.find(load.node); supply != supplies_.end()) {
      const Capacity& capacity = supply->second.offer.capacity;
      placed.cores = std::min(load.cpus ? placed.cores : tasks * weight_on(capacity), 2.0 * capacity.cpus);
      // Tasks that wait for a GPU keep no core from others.
      if (placed.gpus > 0 && !load.cpus)
        placed.cores = static_cast<double>(load.running) * weight_on(capacity);
    }
    account(id, job, job.placed[load.epoch] = placed, true);
  }
  for (const auto& [node, conduct] : demand.conduct) {
    judge(job, node, conduct, now);
    if (!conduct.went_silent) continue;
    drop_offer(node);
    silent_.insert(node);
  }
}

void Pool::shop(const JobId& id, const Shop& wish) {
  Job& job = jobs_[id];
  job.ready = wish.ready;
  job.stay = wish.stay;
  shoppers_.insert(id);
  eager_shoppers_.erase(id);
  if (wish.ready > 0) eager_shoppers_.insert(id);
}

std::vector<JobId> Pool::take_shoppers_to_tell() {
  if (!std::exchange(has_news_, false)) return {};
  return {eager_shoppers_.begin(), eager_shoppers_.end()};
}

void Pool::remove(const JobId& id) {
  shoppers_.erase(id);
  eager_shoppers_.erase(id);
  auto entry = jobs_.extract(id);
  if (!entry) return;
  Job& job = entry.mapped();
  set_queued(id, job, 0);
  for (const auto& [epoch, placed] : job.placed) account(id, job, placed, false);
}

void Pool::take_offer(NodeId node, const Offer& offer, Instant now) {
  out_of_touch_.erase(node);
  if (!offer.problem.empty() || weight_on(offer.capacity) > offer.capacity.cpus + weight_rounding ||
      offer.affordable == 0)
    return drop_offer(node);
  has_news_ |= !supplies_.contains(node);
  Supply& supply = supplies_[node];
  supply.offer = offer;
  supply.heard_at = now;
  if (silent_.erase(node) > 0) supply.usable_from = now + time_to_renew;
}

void Pool::drop_offers_older_than(Instant time) {
  for (const auto& [node, supply] : supplies_) {
    if (supply.heard_at < time) out_of_touch_.insert(node);
  }
  std::erase_if(supplies_, [&](const auto& entry) { return entry.second.heard_at < time; });
  std::erase_if(out_of_touch_, [&](NodeId node) { return !occupancies_.contains(node); });
}

void Pool::drop_all_offers() {
  supplies_.clear();
  out_of_touch_.clear();
}

std::vector<NodeId> Pool::suppliers() const {
  std::vector<NodeId> nodes;
  for (const auto& [node, supply] : supplies_) nodes.push_back(node);
  return nodes;
}

std::map<NodeId, Duration> Pool::resting(Instant now) const {
  std::map<NodeId, Duration> nodes;
  for (const auto& [node, supply] : supplies_) {
    if (health_.rest_end(node) > now) nodes[node] = health_.rest_end(node) - now;
  }
  return nodes;
}

Stay Pool::stay_of(const JobId& id) const { return jobs_.contains(id) ? jobs_.at(id).known_stay() : Stay{}; }

Instant Pool::latest_start(const Job& job, NodeId node) const {
  const auto supply = supplies_.find(node);
  if (supply == supplies_.end() || !supply->second.offer.time_left) return never;
  const Offer& offer = supply->second.offer;
  return supply->second.heard_at + *offer.time_left - job.known_stay().at_speed(offer.capacity.speed);
}

Shortage Pool::shortage(const BatchState& batch) const {
  const double weight = weight_on(batch.pilot);
  Shortage shortage;
  for (const auto& [id, job] : jobs_) {
    if (job.known_stay().time > batch.longest_task) continue;
    auto tasks = static_cast<double>(std::min(job.queued + job.ready, job.room.value_or(~0ULL)));
    // The tasks that its bid is spent on already.
    double served = 0;
    for (const auto& [epoch, placed] : job.placed) {
      const bool waits_at_pilot = latest_start(job, placed.load.node) != never;
      served += static_cast<double>(placed.load.running + (waits_at_pilot ? placed.load.waiting : 0));
      // A workflow's loads are of all its lanes.
      if (!shoppers_.contains(id)) tasks += static_cast<double>(placed.load.waiting);
    }
    if (terms_.bid && batch.floor > 0) {
      const double paid_for = std::floor(terms_.bid->credits() / (batch.floor * weight) + weight_rounding);
      tasks = std::min(tasks, paid_for - served);
    }
    if (tasks <= 0) continue;
    shortage.cores += tasks * weight;
    // Where a limit holds tasks back, there is more work than these.
    if (job.mean_run_time == 0s || tasks < static_cast<double>(job.queued)) shortage.work.reset();
    if (shortage.work) *shortage.work += tasks * weight * in_seconds(job.mean_run_time);
  }
  return shortage;
}

NodeView Pool::view_of(const Offer& offer) const {
  return {static_cast<double>(offer.capacity.cpus),
          offer.capacity.speed,
          offer.floor,
          offer.default_bid,
          offer.rivals,
          weight_on(offer.capacity)};
}

Place Pool::place_on(const Candidate& candidate, std::uint64_t tasks) const {
  const Offer& offer = *candidate.offer;
  return {candidate.node,       tasks,
          candidate.slots,      offer.lease,
          offer.capacity.speed, offer.floor * weight_on(offer.capacity)};
}

std::map<NodeId, double> Pool::cores_of(const JobId& id) const {
  std::map<NodeId, double> cores;
  if (!jobs_.contains(id)) return cores;
  for (const auto& [epoch, placed] : jobs_.at(id).placed) cores[placed.load.node] += placed.cores;
  return cores;
}

Survey Pool::survey_for(const JobId& id, const std::map<NodeId, double>& own_cores, Instant now) const {
  Survey answer;
  Decisions unused;
  for (const Candidate& candidate : survey(now, unused)) {
    const Offer& offer = *candidate.offer;
    if (terms_.job != JobId{}) answer.nodes[candidate.node] = view_of(offer);
    if (!shoppers_.contains(id) || now > latest_start(jobs_.at(id), candidate.node)) continue;
    const double wanted = candidate.crowding * offer.capacity.cpus - value_at(own_cores, candidate.node);
    const auto cores = std::min<std::uint32_t>(offer.capacity.cpus,
                                               std::lround(candidate.slots * weight_on(offer.capacity)));
    answer.stalls[candidate.node] = {place_on(candidate, 0), cores, std::max(0.0, std::round(wanted))};
  }
  return answer;
}

void Pool::rank(Candidate& candidate) const {
  NodeView view = view_of(*candidate.offer);
  view.speed *= candidate.offer->outlook.worth(candidate.offer->capacity.cpus, task_.best);
  if (terms_.job == JobId{}) view.rivals.demand = candidate.offer->wanted_by_others;
  candidate.rank = {candidate.free_slots == 0, rank_node(aim_, task_, view, candidate.own_cores),
                    candidate.crowding};
}

void Pool::limit_by_gpus(Candidate& candidate, const Occupancy& own) const {
  const std::uint32_t each = terms_.needs.requirements.gpus;
  if (each == 0) return;
  const std::uint32_t gpus = candidate.offer->capacity.gpus;
  const std::uint64_t wanted = candidate.offer->gpus_wanted_by_others + own.gpus;
  candidate.slots = std::clamp(gpus / each, 1U, std::max(1U, candidate.slots));
  candidate.free_slots =
      std::min(candidate.free_slots, (gpus - std::min<std::uint64_t>(gpus, wanted)) / each);
}

std::vector<Pool::Candidate> Pool::survey(Instant now, Decisions& decisions) const {
  // Below the floor a task would run only part of the time, and could not leave for a node that falls idle.
  const auto pays_floor = [&](const Offer& offer) {
    return offer.affordable + weight_rounding >= weight_on(offer.capacity);
  };
  const bool has_choice = std::ranges::any_of(supplies_, [&](const auto& entry) {
    return pays_floor(entry.second.offer) && !health_.is_suspect(entry.first);
  });
  std::vector<Candidate> candidates;
  for (const auto& [node, supply] : supplies_) {
    const Instant usable_from = std::max(supply.usable_from, health_.rest_end(node));
    if (now < usable_from) decisions.review_at = std::min(decisions.review_at, usable_from);
    if (now < usable_from || now > supply.heard_at + offer_lifetime) continue;
    const auto occupancy = occupancies_.find(node);
    static const Occupancy vacant;
    // Only the pool's own tasks are in the way on cores that it has booked.
    const Occupancy booked{value_at(cores_, node)};
    const Occupancy& own = !terms_.needs.reservation.empty() ? booked
                           : occupancy == occupancies_.end() ? vacant
                                                             : occupancy->second;
    const double cores = supply.offer.capacity.cpus;
    const double wanted = supply.offer.wanted_by_others + own.cores;
    const double weight = weight_on(supply.offer.capacity);
    const auto slots_in = [&](double room) {
      return static_cast<std::uint32_t>(std::max(0.0, room + weight_rounding) / weight);
    };
    if (!pays_floor(supply.offer) && has_choice) continue;
    const double affordable = std::max(supply.offer.affordable, weight);
    Candidate candidate{node, &supply.offer, slots_in(std::min(cores, affordable)),
                        slots_in(std::min(cores - wanted, affordable - own.cores)), wanted / cores};
    limit_by_gpus(candidate, own);
    const auto left = [&](std::uint32_t spare, std::uint32_t used) {
      return std::max(2 * candidate.slots + spare, used) - used;
    };
    candidate.room =
        std::min(left(spare_waiting_agents, value_at(waiting_agents_, node)),
                 left(spare_waiting_agents_of_all_pools, value_at(own.waiting_agents, terms_.needs.account)));
    candidate.own_cores = terms_.job == JobId{} ? own.cores : value_at(cores_, node);
    rank(candidate);
    candidate.on_probation = health_.is_suspect(node);
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

Duration Pool::pause_between_plans() const {
  const bool is_dear = wants_offers() && supplies_.size() > many_nodes;
  return is_dear ? static_cast<std::int64_t>(supplies_.size()) * plan_interval_a_node : 0s;
}

Decisions Pool::plan(Instant now) {
  Decisions decisions;
  if (!wants_offers()) return decisions;
  health_.absolve_if_all_fail(suppliers());
  std::vector<Candidate> candidates = survey(now, decisions);
  place(candidates, now, decisions);
  if (decisions.places.empty() && !movable_.empty()) recall(candidates, now, decisions);
  return decisions;
}

void Pool::place(std::vector<Candidate>& candidates, Instant now, Decisions& decisions) {
  std::uint64_t all_slots = 0;
  std::vector<Candidate*> heap;
  for (Candidate& candidate : candidates) {
    all_slots += candidate.slots;
    heap.push_back(&candidate);
  }
  const auto is_worse = [](const Candidate* left, const Candidate* right) {
    return left->rank > right->rank;
  };
  std::ranges::make_heap(heap, is_worse);
  while (!heap.empty() && has_queued()) {
    std::ranges::pop_heap(heap, is_worse);
    if (place_one(*heap.back(), all_slots, now, decisions)) {
      std::ranges::push_heap(heap, is_worse);
    } else {
      heap.pop_back();
    }
  }
}

/// History sizes a job's first ranges only on a node that has proved itself, since a bad one would fail them
/// all.
Duration Pool::run_time_on(const Job& job, const Candidate& candidate) const {
  const bool goes_by_history =
      job.mean_run_time == 0s && job.task.basis == Basis::history && health_.has_succeeded(candidate.node);
  const Duration time = goes_by_history ? job.task.high : job.mean_run_time;
  return std::chrono::ceil<Duration>(time / candidate.offer->capacity.speed);
}

/// Gives the node to the first job in line that can use it, and sends that job to the back.
bool Pool::place_one(Candidate& candidate, std::uint64_t all_slots, Instant now, Decisions& decisions) {
  if (candidate.free_slots == 0 && candidate.room == 0) return false;
  const auto occupancy = occupancies_.find(candidate.node);
  const std::uint64_t stretch = std::clamp<std::uint64_t>(supplies_.size() / many_nodes, 1, 20);
  const bool is_untried = occupancy == occupancies_.end() || candidate.free_slots > 0;
  for (const JobId& id : line_) {
    Job& job = jobs_.at(id);
    if (candidate.offer->time_left && now > latest_start(job, candidate.node)) continue;
    const std::uint64_t share = (job.queued * candidate.slots + all_slots - 1) / all_slots;
    std::uint64_t tasks = std::max(range_size(run_time_on(job, candidate), candidate.slots, share, stretch),
                                   std::min(share, candidate.free_slots));
    if (candidate.on_probation) {
      const auto is_there = [&](const auto& entry) { return entry.second.load.node == candidate.node; };
      if (!is_untried || !candidate.placed.empty() || std::ranges::any_of(job.placed, is_there)) return false;
      tasks = 1;
    }
    if (candidate.free_slots == 0 && job.backlog[candidate.node] + candidate.placed[id] >= tasks) continue;
    tasks = std::min(tasks, job.queued);
    const double weight = weight_on(candidate.offer->capacity);
    decisions.places.emplace_back(id, place_on(candidate, tasks));
    candidate.placed[id] += tasks;
    candidate.free_slots -= std::min(candidate.free_slots, tasks);
    candidate.room -= std::min(candidate.room, 1U);
    candidate.crowding +=
        static_cast<double>(std::min<std::uint64_t>(tasks, 2ULL * candidate.slots)) / candidate.slots;
    candidate.own_cores +=
        static_cast<double>(std::min<std::uint64_t>(tasks, 2ULL * candidate.slots)) * weight;
    rank(candidate);
    const JobId placed = id;
    const std::uint64_t left = job.queued - tasks;
    set_queued(placed, job, 0);
    set_queued(placed, job, left);
    return true;
  }
  return false;
}

/// A job with bids of its own may be waiting for want of money, and would then wait behind any floor.
bool Pool::is_worth_a_recall(NodeId from, const Candidate& taker) const {
  if (taker.node == from) return false;
  const auto donor = supplies_.find(from);
  const bool bids_for_itself = terms_.bid || terms_.job != JobId{};
  return !bids_for_itself || taker.offer->floor == 0 || donor == supplies_.end() ||
         donor->second.offer.price > taker.offer->price;
}

void Pool::recall(std::vector<Candidate>& candidates, Instant now, Decisions& decisions) {
  std::erase_if(candidates, [](const Candidate& candidate) {
    return candidate.free_slots == 0 || candidate.on_probation;
  });
  const auto must_give_back = [&](const JobId& id, NodeId node) {
    const Instant latest = latest_start(jobs_.at(id), node);
    if (now <= latest && latest != never) decisions.review_at = std::min(decisions.review_at, latest + 1us);
    return health_.rest_end(node) > now || now > latest;
  };
  std::vector<std::pair<JobId, const Load*>> donors;
  for (const auto& [id, epoch] : movable_) {
    const auto& [load, cores, since, gpus] = jobs_.at(id).placed.at(epoch);
    if (shoppers_.contains(id) && now < since + patience_with_plans) {
      decisions.review_at = std::min(decisions.review_at, since + patience_with_plans);
      continue;
    }
    if (!candidates.empty() || must_give_back(id, load.node)) donors.emplace_back(id, &load);
  }
  if (donors.empty()) return;
  decisions.review_at = std::min(decisions.review_at, now < recall_at_ ? recall_at_ : now + recall_interval);
  if (now < recall_at_) return;
  recall_at_ = now + recall_interval;
  std::ranges::stable_sort(donors, std::greater(), [](const auto& donor) { return donor.second->waiting; });
  for (const auto& [id, load] : donors) {
    if (must_give_back(id, load->node)) {
      if (load->waiting > 0) decisions.recalls.emplace_back(id, Rebalance{load->epoch, load->waiting});
      continue;
    }
    // Running tasks move only all together, and only to cores that are free.
    const std::uint64_t needed = load->waiting > 0 ? 1 : load->running;
    const NodeId from = load->node;
    const Job& job = jobs_.at(id);
    const auto taker = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
      return candidate.free_slots >= needed && is_worth_a_recall(from, candidate) &&
             now <= latest_start(job, candidate.node);
    });
    if (taker == candidates.end()) continue;
    const std::uint64_t fair = load->waiting * taker->slots / (taker->slots + load->running);
    const std::uint64_t tasks = std::max(fair, std::min(load->waiting, taker->free_slots));
    decisions.recalls.emplace_back(id, Rebalance{load->epoch, tasks, load->waiting == 0});
    taker->free_slots -= std::min(taker->free_slots, std::max(tasks, needed));
  }
}

}  // namespace souk
