#include "agents/resource/enforcer.hpp"

#include <algorithm>
#include <limits>

#include "market/standing.hpp"

namespace souk {
namespace {

constexpr Duration review_interval = 100ms;
/// A plan is judged by the lags that it would leave after this many seconds.
constexpr double horizon = 0.2;
constexpr double most_seconds_owed = 30;
/// A debt is remembered this long, so that leaving for a moment does not cancel it.
constexpr Duration debt_memory = 5s;
/// Paused tasks that stated no memory need still use some.
constexpr std::uint64_t live_tasks_a_core = 16;

}  // namespace

struct Enforcer::Plan {
  bool from_scratch = false;
  double free_cores = 0;
  std::uint64_t memory = 0;
  std::uint64_t live_tasks = 0;
  /// The bidder furthest behind waits for memory, so no one else may start anything new.
  bool gathering_memory = false;
  std::uint32_t free_gpus = 0;
  /// The same for GPUs, which holds up only the tasks that need one.
  bool gathering_gpus = false;
};

double Enforcer::Bidder::cores_in_use() const {
  double cores = 0;
  for (const auto& [agent, seat] : seats) cores += seat.claim.running * seat.weight;
  return cores;
}

void Enforcer::set_floor(double price, bool is_firm, Instant now) {
  accrue(now);
  changed_ |= price != floor_;
  floor_ = price;
  floor_is_firm_ = is_firm;
}

void Enforcer::set_default_bids(std::map<std::string, Rate> bids, Instant now) {
  accrue(now);
  default_bids_ = std::move(bids);
  for (auto& [name, bidder] : bidders_) {
    if (!name.has_own_bid) bidder.rate = default_bid(name.account);
  }
  changed_ = true;
}

bool Enforcer::set_bookings(Bookings bookings, Instant now) {
  if (bookings == bookings_) return false;
  bookings_ = std::move(bookings);
  std::map<AgentId, Claim> claims;
  for (const auto& [name, bidder] : bidders_) {
    for (const auto& [agent, seat] : bidder.seats) {
      if (!seat.claim.reservation.empty()) claims[agent] = seat.claim;
    }
  }
  for (const auto& [agent, made] : claims) claim(agent, made, now);
  return true;
}

bool Enforcer::withhold(std::uint32_t cores, Instant now) {
  if (cores == withheld_) return false;
  accrue(now);
  withheld_ = cores;
  return changed_ = true;
}

bool Enforcer::is_overfull() const {
  if (withheld_ == 0) return false;
  std::uint32_t running = 0;
  for (const auto& [name, bidder] : bidders_) {
    for (const auto& [agent, seat] : bidder.seats) running += seat.claim.running;
  }
  return (running > 1 || withheld_ == capacity_.cpus) &&
         trade().busy > capacity_.cpus - withheld_ + weight_rounding;
}

double Enforcer::booked_cores(const std::string& account, const std::string& reservation) const {
  const auto found = bookings_.find({account, reservation});
  return found == bookings_.end() ? 0 : found->second;
}

Rate Enforcer::default_bid(const std::string& account) const {
  const auto found = default_bids_.find(account);
  return found == default_bids_.end() ? Standing().default_bid(capacity_.cpus, capacity_.cpus)
                                      : found->second;
}

double Enforcer::cores_within(Rate rate) const {
  if (floor_ == 0 || !floor_is_firm_) return std::numeric_limits<double>::max();
  // A microcredit more, since a bid for just these cores has been rounded.
  return rate == Rate{} ? 0 : (rate.credits() + 1e-6) / floor_;
}

bool Enforcer::can_afford(const Bidder& bidder, double weight) const {
  if (bidder.booked > 0) return bidder.planned + weight <= bidder.booked + weight_rounding;
  const double left = cores_within(bidder.rate) - bidder.planned;
  return left + weight_rounding >= weight || (left > 1e-4 && bidder.paid_ahead >= 0);
}

bool Enforcer::claim(const AgentId& agent, const Claim& claim, Instant now) {
  const double booked = claim.reservation.empty() ? 0 : booked_cores(claim.account, claim.reservation);
  const Name name =
      booked > 0 ? Name{.account = claim.account, .reservation = claim.reservation}
                 : Name{claim.account, claim.bid.has_value(), claim.bid > Rate{} ? job_of(agent) : JobId{}};
  const auto known = bidder_of_.find(agent);
  const bool is_new = known == bidder_of_.end();
  if (!is_new && known->second != name) unseat(agent, now);
  accrue(now);
  bidder_of_[agent] = name;
  turns_.try_emplace(job_of(agent), ++last_turn_);
  Bidder& bidder = bidders_[name];
  bidder.rate = claim.bid.value_or(default_bid(claim.account));
  bidder.booked = booked;
  bidder.absent_since = never;
  Seat& seat = bidder.seats[agent];
  seat.claim = claim;
  seat.weight = capacity_.weight_of(claim.cpus, claim.memory);
  seat.paused_since = claim.paused + claim.stranded > 0 ? std::min(seat.paused_since, now) : never;
  changed_ = true;
  return is_new;
}

void Enforcer::release(const AgentId& agent, Instant now) {
  unseat(agent, now);
  till_.close(agent);
}

void Enforcer::unseat(const AgentId& agent, Instant now) {
  const auto entry = bidder_of_.extract(agent);
  if (!entry) return;
  accrue(now);
  Bidder& bidder = bidders_.at(entry.mapped());
  bidder.seats.erase(agent);
  if (bidder.seats.empty()) bidder.absent_since = now;
  const auto sibling = bidder_of_.lower_bound(task_agent_id(job_of(agent), 0));
  if (sibling == bidder_of_.end() || job_of(sibling->first) != job_of(agent)) turns_.erase(job_of(agent));
  changed_ = true;
}

/// Cores that stand idle while one bidder gathers them are nobody's gain, so only those in use are divided.
void Enforcer::accrue(Instant now) {
  const double seconds = in_seconds(now - std::exchange(accrued_at_, now));
  if (seconds <= 0) return;
  charge(seconds);
  std::erase_if(bidders_, [&](const auto& entry) { return entry.second.absent_since <= now - debt_memory; });
  double entitled = 0;
  for (const auto& [name, bidder] : bidders_) entitled += bidder.entitlement;
  const double in_use = entitled > 0 ? trade().busy / entitled : 0;
  const double most = bidders_.size() > 1 ? most_seconds_owed * capacity_.cpus : 0;
  for (auto& [name, bidder] : bidders_) {
    const double gain = bidder.entitlement * in_use - bidder.cores_in_use();
    const double unused = std::min<double>(cores_within(bidder.rate), capacity_.cpus) - bidder.cores_in_use();
    bidder.paid_ahead = std::min(bidder.paid_ahead + unused * seconds, horizon);
    // Absence earns nothing.
    bidder.lag = std::clamp(bidder.lag + gain * seconds, -most, bidder.entitlement > 0 ? most : 0);
  }
}

void Enforcer::charge(double seconds) {
  if (charged_price_ == 0) return;
  for (auto& [name, bidder] : bidders_) {
    if (bidder.booked > 0) continue;
    const double cores = bidder.cores_in_use();
    const double due =
        bidder.seats.empty() ? 0 : bidder.meter.pay(bidder.rate, charged_price_ * cores, seconds);
    for (const auto& [agent, seat] : bidder.seats) {
      till_.charge(agent, cores > 0 ? due * seat.claim.running * seat.weight / cores : 0, name.has_own_bid);
    }
  }
}

/// The share of its tasks with GPUs that could run at once. The rest have no use for a core.
double Enforcer::gpu_coverage(const Bidder& bidder) const {
  if (capacity_.gpus == 0) return 1;
  double wanted = 0;
  for (const auto& [agent, seat] : bidder.seats)
    wanted += static_cast<double>(seat.claim.waiting + seat.live()) * seat.claim.gpus;
  return capacity_.gpus / std::max<double>(wanted, capacity_.gpus);
}

double Enforcer::demand_of(const Bidder& bidder) const {
  const double coverage = gpu_coverage(bidder);
  double demand = 0;
  for (const auto& [agent, seat] : bidder.seats)
    demand += seat.wanted() * (seat.claim.gpus > 0 ? coverage : 1);
  return std::min<double>(demand, bidder.booked > 0 ? bidder.booked : capacity_.cpus);
}

/// For the cores that bookings leave. One is always left on sale, so that there is a price.
Clearing Enforcer::auction(std::span<const Bid> all) const {
  double cores = capacity_.cpus;
  for (const auto& [name, bidder] : bidders_) {
    if (bidder.booked > 0) cores = std::max(1.0, cores - demand_of(bidder));
  }
  return clear_auction(cores, all, floor_is_firm_ ? floor_ : 0);
}

/// Whether others must pause for a task that has booked their cores.
bool Enforcer::is_booking_short() const {
  return !bookings_.empty() && std::ranges::any_of(bidders_, [](const auto& entry) {
    const Bidder& bidder = entry.second;
    return bidder.booked > 0 && std::ranges::any_of(bidder.seats, [&](const auto& seated) {
             const Seat& seat = seated.second;
             return seat.claim.waiting + seat.claim.paused > 0 &&
                    bidder.cores_in_use() + seat.weight <= bidder.booked + weight_rounding;
           });
  });
}

std::vector<Bid> Enforcer::bids(const JobId& except) const {
  std::vector<Bid> all;
  for (const auto& [name, bidder] : bidders_) {
    if (except == JobId{} || name.job != except)
      all.push_back({bidder.rate, bidder.booked > 0 ? 0 : demand_of(bidder)});
  }
  return all;
}

void Enforcer::clear() {
  const Clearing clearing = auction(bids());
  price_ = std::max(clearing.price, floor_);
  charged_price_ = floor_;
  auto cores = clearing.cores.begin();
  const std::string* first_account = nullptr;
  for (auto& [name, bidder] : bidders_) {
    bidder.entitlement = *cores++;
    if (bidder.booked > 0) bidder.entitlement = demand_of(bidder);
    if (bidder.entitlement == 0 || bidder.booked > 0) continue;
    if (first_account == nullptr) first_account = &name.account;
    if (*first_account != name.account) charged_price_ = price_;
  }
  charge(0);
}

double Enforcer::price_with(const std::string& account, const std::optional<Rate>& bid, double weight) const {
  std::vector<Bid> all = bids();
  const auto joined = bid ? bidders_.end() : bidders_.find({account});
  if (joined == bidders_.end()) {
    all.push_back({bid.value_or(default_bid(account)), weight});
  } else {
    all[std::distance(bidders_.begin(), joined)].demand += weight;
  }
  return std::max(auction(all).price, floor_);
}

Rivals Enforcer::rivals_for(const JobId& job, const Bid& bid) const {
  std::vector<Bid> all = bids(job);
  const auto own = std::ranges::find_if(
      bidders_, [&](const auto& entry) { return job != JobId{} && entry.first.job == job; });
  all.push_back(own == bidders_.end() || own->second.seats.empty()
                    ? bid
                    : Bid{own->second.rate, demand_of(own->second)});
  return rivals_of(all, auction(all)).back();
}

std::map<AgentId, Rivalry> Enforcer::rivalries() const {
  std::map<AgentId, Rivalry> found;
  std::vector<Bid> all;
  std::vector<Rivals> rivals;
  std::size_t index = 0;
  for (const auto& [name, bidder] : bidders_) {
    for (const auto& [agent, seat] : bidder.seats) {
      if (!seat.claim.watches_rivals) continue;
      if (all.empty()) {
        all = bids();
        rivals = rivals_of(all, auction(all));
      }
      double wanted = 0;
      for (const auto& [sibling, other] : bidder.seats) wanted += other.wanted();
      const double cores = capacity_.cpus;
      found[agent] = {rivals[index], std::min(wanted, cores), cores, floor_is_firm_ ? floor_ : 0};
    }
    ++index;
  }
  return found;
}

/// Whether a bidder is owed a turn, or runs more than it now pays the floor for.
bool Enforcer::needs_fresh_plan() const {
  const auto wants_more = [](const auto& entry) {
    return entry.second.claim.waiting + entry.second.claim.paused > 0;
  };
  return std::ranges::any_of(bidders_, [&](const auto& entry) {
    const Bidder& bidder = entry.second;
    if (bidder.booked > 0) return bidder.cores_in_use() > bidder.booked + weight_rounding;
    return (bidder.lag > lag_worth_a_pause && std::ranges::any_of(bidder.seats, wants_more)) ||
           (bidder.cores_in_use() > cores_within(bidder.rate) + weight_rounding && bidder.paid_ahead < 0);
  });
}

Enforcer::Allotments Enforcer::allot(Instant now) {
  const bool reviewing = now >= review_at_;
  if (!std::exchange(changed_, false) && !reviewing) return {};
  accrue(now);
  clear();
  Plan plan{.from_scratch = (reviewing && needs_fresh_plan()) || is_booking_short() || is_overfull(),
            .free_cores = static_cast<double>(capacity_.cpus - withheld_),
            .free_gpus = capacity_.gpus - std::min(capacity_.gpus, busy_gpus())};
  for (auto& [name, bidder] : bidders_) {
    bidder.memory_denied = 0;
    for (auto& [agent, seat] : bidder.seats) {
      seat.planned = plan.from_scratch ? 0 : seat.claim.running;
      plan.free_cores -= seat.planned * seat.weight;
      seat.lacks_gpus = false;
      plan.live_tasks += seat.started();
      plan.memory += seat.started() * seat.claim.memory;
    }
  }
  fill(plan);
  Allotments allotments = apply_plan(now);
  if (reviewing) evict_for_memory(plan.gathering_memory, plan.memory, allotments, now);
  if (reviewing && plan.gathering_gpus) evict_long_paused(allotments, true, now);
  if (trade().bidders < 2 && !plan.gathering_memory && !plan.gathering_gpus &&
      (charged_price_ == 0 || is_vacant())) {
    review_at_ = never;
  } else if (reviewing || review_at_ == never) {
    review_at_ = now + review_interval;
  }
  return allotments;
}

/// Running tasks come before paused ones and those before new ones, so a bidder's jobs never pause each
/// other.
std::pair<const AgentId, Enforcer::Seat>* Enforcer::next_seat(Bidder& bidder) {
  std::pair<const AgentId, Seat>* best = nullptr;
  std::pair<int, std::uint64_t> best_rank;
  for (auto& entry : bidder.seats) {
    const Seat& seat = entry.second;
    if (seat.planned >= seat.live() + seat.claim.waiting || seat.lacks_gpus) continue;
    const int stage = seat.planned < seat.claim.running ? 0 : seat.planned < seat.live() ? 1 : 2;
    const std::pair rank(stage, turns_.at(job_of(entry.first)));
    if (best != nullptr && rank >= best_rank) continue;
    best = &entry;
    best_rank = rank;
  }
  return best;
}

void Enforcer::fill(Plan& plan) {
  std::vector<std::pair<double, Bidder*>> line;
  for (auto& [name, bidder] : bidders_) {
    bidder.planned = plan.from_scratch ? 0 : bidder.cores_in_use();
    const double owed = bidder.lag + horizon * (bidder.entitlement - bidder.planned);
    line.emplace_back(bidder.booked > 0 ? std::numeric_limits<double>::infinity() : owed, &bidder);
  }
  while (!line.empty() && plan.free_cores + weight_rounding >= 1) {
    const auto first = std::ranges::max_element(line, {}, [](const auto& entry) { return entry.first; });
    Bidder& bidder = *first->second;
    auto* const entry = next_seat(bidder);
    if (entry == nullptr || !can_afford(bidder, entry->second.weight)) {
      line.erase(first);
      continue;
    }
    Seat& seat = entry->second;
    const bool starts = seat.planned >= seat.live();
    seat.lacks_gpus = starts && seat.claim.gpus > (plan.gathering_gpus ? 0 : plan.free_gpus);
    plan.gathering_gpus |= seat.lacks_gpus;
    if (seat.lacks_gpus) continue;
    plan.gathering_memory |=
        starts && (plan.memory + seat.claim.memory > capacity_.memory ||
                   (plan.live_tasks >= live_tasks_a_core * capacity_.cpus && bidder.booked == 0));
    const bool lacks_memory = starts && plan.gathering_memory;
    if (lacks_memory) bidder.memory_denied = seat.claim.memory;
    const bool is_alone = withheld_ > 0 && plan.free_cores + weight_rounding >= capacity_.cpus - withheld_;
    if (lacks_memory || (seat.weight > plan.free_cores + weight_rounding && !is_alone)) {
      // In a plan from scratch it need not gather cores: once it is furthest behind, it has them all.
      if (!lacks_memory && !plan.from_scratch) return;
      line.erase(first);
      continue;
    }
    ++seat.planned;
    bidder.planned += seat.weight;
    plan.free_cores -= seat.weight;
    first->first -= horizon * seat.weight;
    if (!starts) continue;
    bidder.denied_since = never;
    bidder.evict_at = {};
    ++plan.live_tasks;
    plan.memory += seat.claim.memory;
    plan.free_gpus -= seat.claim.gpus;
    turns_[job_of(entry->first)] = ++last_turn_;
  }
}

Enforcer::Allotments Enforcer::apply_plan(Instant now) {
  Allotments allotments;
  const bool has_new_reason = std::exchange(owner_first_, withheld_ > 0) != (withheld_ > 0);
  for (auto& [name, bidder] : bidders_) {
    for (auto& [agent, seat] : bidder.seats) {
      Claim& claim = seat.claim;
      if (seat.planned == claim.running && !(has_new_reason && claim.paused > 0)) continue;
      allotments.emplace_back(agent, Allotment{seat.planned, false, owner_first_});
      if (seat.planned > claim.running && claim.paused > 0) seat.paused_since = now;
      const std::uint32_t live = std::max(seat.live(), seat.planned);
      claim.waiting -= live - seat.live();
      claim.running = seat.planned;
      claim.paused = live - seat.planned;
    }
  }
  return allotments;
}

Trade Enforcer::trade() const {
  Trade trade{.price = price_};
  for (const auto& [name, bidder] : bidders_) {
    bool bids = false;
    for (const auto& [agent, seat] : bidder.seats) {
      trade.busy += seat.claim.running * seat.weight;
      bids |= seat.wanted() > 0;
    }
    trade.bidders += bids ? 1 : 0;
  }
  return trade;
}

std::vector<AgentId> Enforcer::agents() const {
  std::vector<AgentId> all;
  for (const auto& [agent, bidder] : bidder_of_) all.push_back(agent);
  return all;
}

double Enforcer::cores_wanted(std::optional<NodeId> except_from) const {
  double cores = withheld_;
  for (const auto& [name, bidder] : bidders_) {
    const double coverage = gpu_coverage(bidder);
    for (const auto& [agent, seat] : bidder.seats) {
      const double wanted = seat.wanted() * (seat.claim.gpus > 0 ? coverage : 1);
      if (seat.claim.home != except_from)
        cores += std::min({wanted, 2.0 * capacity_.cpus, cores_within(bidder.rate)});
    }
  }
  return cores;
}

std::uint64_t Enforcer::gpus_wanted(NodeId except_from) const {
  std::uint64_t gpus = 0;
  for (const auto& [name, bidder] : bidders_) {
    for (const auto& [agent, seat] : bidder.seats) {
      if (seat.claim.home != except_from) gpus += (seat.claim.waiting + seat.started()) * seat.claim.gpus;
    }
  }
  return std::min<std::uint64_t>(gpus, capacity_.gpus);
}

std::uint32_t Enforcer::busy_gpus() const {
  if (capacity_.gpus == 0) return 0;
  std::uint32_t gpus = 0;
  for (const auto& [name, bidder] : bidders_) {
    for (const auto& [agent, seat] : bidder.seats) gpus += seat.started() * seat.claim.gpus;
  }
  return gpus;
}

}  // namespace souk
