#include "market/strategy.hpp"

#include <algorithm>
#include <limits>

#include "market/bidding.hpp"
#include "market/prospect.hpp"

namespace souk {
namespace {

/// A deadline job plans to be done in this share of its time, less what it takes to start and to report.
constexpr double usable_time = 0.8;
constexpr Duration overhead = 2s;
/// It spends as if it had this much longer, so that a bidding war cannot ruin its account in seconds.
constexpr Duration spending_margin = 6min;
/// It leaves its account this share of what the default bid would cost until the deadline. So as savings
/// run low, the long jobs stop drawing on them first, and there is always enough for short ones.
constexpr double reserve_share = 0.2;
/// The share of its budget that a job stakes on a guess at its run time.
constexpr double stake_on_a_guess = 0.25;
/// Longer times are as good as never, and might not fit in a Duration.
constexpr double most_hours = 1e6;

using Estimate = Prospect::Estimate;
using Mandates = std::vector<Mandate>;

Rate rate_of(double credits_an_hour) { return Rate::of_credits(std::min(credits_an_hour, Credits::most)); }

class Planner {
 public:
  Planner(const JobView& job, std::span<const NodeView> nodes)
      : job_(job), nodes_(nodes), prospect_(job, nodes) {}

  Strategy at_default(Verdict verdict) const { return {{}, outlook(default_mandates(), verdict)}; }

  Strategy within_budget() const;
  Strategy within_deadline(Duration time_left) const;

 private:
  template <class Function>
  auto for_each_node(const Function& function) const {
    std::vector<decltype(function(std::size_t{}, nodes_[0]))> results;
    results.reserve(nodes_.size());
    for (std::size_t index = 0; index < nodes_.size(); ++index)
      results.push_back(function(index, nodes_[index]));
    return results;
  }

  double jobs() const { return static_cast<double>(std::max<std::uint64_t>(job_.jobs_with_aims, 1)); }
  double allowance(double hours) const;
  Mandates default_mandates() const;
  std::vector<Lot> lots() const;
  Leg leg(std::size_t node, double work) const;
  std::vector<double> cores_to_finish_in(double hours) const;
  Mandates mandates_for(std::span<const double> cores, double hours) const;
  std::vector<double> cores_with(const Mandates& mandates) const;
  Outlook outlook(const Mandates& mandates, Verdict verdict) const;

  const JobView& job_;
  std::span<const NodeView> nodes_;
  Prospect prospect_;
};

/// What a job may spend in those hours. Jobs share their account's funds equally with one another and with
/// a job to come, so the small ones can pay the higher prices.
double Planner::allowance(double hours) const {
  if (job_.aim.budget) return std::min(*job_.aim.budget, job_.funds).whole();
  double reserve = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    if (prospect_.demand(index) > 0) reserve += reserve_share * hours * nodes_[index].default_bid.credits();
  }
  return (job_.funds.whole() - reserve) / (jobs() + 1);
}

Mandates Planner::default_mandates() const {
  return for_each_node([](std::size_t /*index*/, const NodeView& node) {
    return Mandate{0, node.default_bid, node.default_bid};
  });
}

/// A floor is like a rival who bids that much for every core.
std::vector<Lot> Planner::lots() const {
  return for_each_node([&](std::size_t index, const NodeView& node) {
    return Lot{prospect_.pace(index, node.cores), std::max(node.rivals.rate, node.floor * node.cores),
               prospect_.demand(index) / node.cores};
  });
}

Leg Planner::leg(std::size_t node, double work) const {
  const NodeView& view = nodes_[node];
  return {work / prospect_.pace(node, view.cores), view.rivals.rate, prospect_.demand(node) / view.cores};
}

std::vector<double> Planner::cores_with(const Mandates& mandates) const {
  return for_each_node([&](std::size_t index, const NodeView& node) {
    const double demand = prospect_.demand(index);
    return cores_won(mandates[index].bid(node.rivals, demand, node.cores, node.floor).credits(), demand,
                     node);
  });
}

Outlook Planner::outlook(const Mandates& mandates, Verdict verdict) const {
  if (prospect_.is_guess()) return {verdict == Verdict::hopeless ? verdict : Verdict::unknown};
  const Prospect::Outcome outcome = prospect_.outcome(cores_with(mandates), &Prediction::best);
  Outlook outlook{verdict, std::nullopt, Credits::of(std::min(outcome.cost, Credits::most))};
  if (job_.aim.budget) outlook.cost = std::min(outlook.cost, *job_.aim.budget);
  if (outcome.hours < most_hours) {
    outlook.time = from_seconds(outcome.hours * 3600);
  } else if (verdict == Verdict::feasible) {
    outlook.verdict = Verdict::unknown;
  }
  return outlook;
}

/// Each node's part of the work is one leg. What they cost together is the same in parallel as in sequence.
Strategy Planner::within_budget() const {
  const std::vector<double> by_default = cores_with(default_mandates());
  double pace = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++index)
    pace += prospect_.pace(index, by_default[index]);
  const double queued = static_cast<double>(job_.queued) * prospect_.task_work(&Prediction::high);
  const double budget = allowance(0);
  double stake = budget * (prospect_.is_guess() ? stake_on_a_guess : 1);
  const std::vector<Leg> legs = for_each_node([&](std::size_t index, const NodeView& node) {
    const double share = pace > 0 ? prospect_.pace(index, by_default[index]) / pace : 0;
    Leg part = leg(index, prospect_.started_work(index, &Prediction::high) + share * queued);
    part.usable = std::min(part.usable, most_contested_share);
    stake -= part.hours * node.cores * node.floor;
    return part;
  });
  const Schedule schedule = least_time(legs, stake);
  if (!schedule.feasible) {
    const bool lasts = prospect_.outcome(by_default, &Prediction::best).cost < budget;
    return at_default(lasts || prospect_.is_guess() ? Verdict::feasible : Verdict::hopeless);
  }
  const Mandates mandates = for_each_node([&](std::size_t index, const NodeView& node) {
    // What the schedule leaves unspent lets the agent answer new rivals by itself.
    const double spare = schedule.hours > 0 ? std::max(0.0, stake - schedule.cost) / schedule.hours : 0;
    const Rate most = rate_of(schedule.bids[index] + spare + node.floor * prospect_.demand(index));
    return Mandate{node.cores, node.default_bid, std::max(most, node.default_bid)};
  });
  return {mandates, outlook(mandates, Verdict::feasible)};
}

/// The cheapest cores that do the work in time, even if it is as long as the high estimate.
std::vector<double> Planner::cores_to_finish_in(double hours) const {
  std::vector<double> shares(nodes_.size());
  if (job_.queued > 0) {
    // The last task must start early enough to end in time.
    double slowest = std::numeric_limits<double>::infinity();
    for (const NodeView& node : nodes_) slowest = std::min(slowest, node.speed);
    const double to_start = hours - prospect_.task_work(&Prediction::high) / slowest;
    shares = to_start > 0 ? cheapest_shares(lots(), prospect_.work(&Prediction::high) / to_start)
                          : std::vector<double>(nodes_.size(), 1);
  }
  return for_each_node([&](std::size_t index, const NodeView& node) {
    Leg started = leg(index, prospect_.started_work(index, &Prediction::high));
    // The share that is needed does not depend on the rivals, and the task agent will know them better.
    started.rivalry = 1;
    const Schedule schedule = least_cost({&started, 1}, hours);
    const bool hurries =
        !schedule.feasible || prospect_.is_guess() || (node.started > 0 && node.progress >= job_.task.high);
    const double share = hurries ? 1 : schedule.bids.front() / (schedule.bids.front() + started.rivalry);
    return std::min(prospect_.demand(index), std::max(share, shares[index]) * node.cores);
  });
}

/// A job that needs all its cores may spend its allowance evenly, on top of its part of the default bid. One
/// with time to spare pays less for a core, so that when not all can be served the urgent ones are.
Mandates Planner::mandates_for(std::span<const double> cores, double hours) const {
  const double rate = std::max(0.0, allowance(hours)) / (hours + in_hours(spending_margin));
  return for_each_node([&](std::size_t index, const NodeView& node) {
    const double urgency = cores[index] > 0 ? cores[index] / prospect_.demand(index) : 0;
    const double extra = urgency > 0 ? rate * cores[index] / prospect_.demand() * urgency * urgency : 0;
    const Rate most = rate_of(node.default_bid.credits() / jobs() + extra);
    return Mandate{cores[index], std::min(node.default_bid, most), most};
  });
}

Strategy Planner::within_deadline(Duration time_left) const {
  if (time_left <= Duration::zero()) return at_default(Verdict::hopeless);
  if (nodes_.empty()) return {};
  const double hours = in_hours(time_left);
  const auto is_in_time = [&](std::span<const double> cores, Estimate estimate) {
    return prospect_.outcome(cores, estimate).hours <= hours;
  };
  const std::vector<double> all =
      for_each_node([&](std::size_t index, const NodeView& /*node*/) { return prospect_.demand(index); });
  if (!is_in_time(all, &Prediction::low)) return at_default(Verdict::hopeless);
  const bool is_likely = is_in_time(cores_with(mandates_for(all, hours)), &Prediction::best);
  const Verdict verdict = is_likely ? Verdict::feasible : Verdict::doubtful;
  // To go on when outbid would only waste money, and raise the price for jobs that can still make it.
  const bool is_outbid = !is_likely && !prospect_.is_guess() && is_in_time(all, &Prediction::best);
  if (is_outbid) return at_default(Verdict::hopeless);
  if (allowance(hours) <= 0) return at_default(verdict);
  const Mandates mandates = mandates_for(cores_to_finish_in(usable_time * hours - in_hours(overhead)), hours);
  return {mandates, outlook(mandates, verdict)};
}

}  // namespace

Strategy plan_bids(const JobView& job, std::span<const NodeView> nodes) {
  const Planner planner(job, nodes);

  if (job.aim.time_left) return planner.within_deadline(*job.aim.time_left);
  if (job.aim.budget) return planner.within_budget();
  return planner.at_default(Verdict::feasible);
}

NodeRank rank_node(const Aim& aim, const Prediction& task, const NodeView& node, double own_cores) {
  const double demand = own_cores + node.task_cores;
  const bool is_busy = demand + node.rivals.demand > node.cores + 1e-9;
  const double price = price_of_winning(demand, node.cores, node.rivals, node.floor);
  const double hours = in_hours(task.high) / node.speed;
  const double cost = hours * node.task_cores * price;
  // A job with money to spend can buy a whole task's cores, if its own tasks leave room.
  const double queueing = std::max(1.0, demand / node.cores);
  if (aim.time_left) {
    const bool is_late = hours * queueing > in_hours(*aim.time_left);
    return {is_busy, is_late, cost * queueing, hours};
  }
  if (aim.budget) return {is_busy, cost > aim.budget->whole(), hours * queueing, cost};
  const double cores = cores_won(aim.fixed_bid.value_or(node.default_bid).credits(), demand, node);
  if (cores <= 0) return {is_busy, true, cost, hours};
  // Free cores go by price, and busy ones by when the task would end.
  return is_busy ? NodeRank(true, false, hours * demand / cores, cost) : NodeRank(false, false, cost, hours);
}

}  // namespace souk
