#include "tools/sim/market/market_policy.hpp"

#include <algorithm>
#include <utility>

namespace souk::sim {
namespace {

/// A real home plans every second. Here it does so that soon after news, and otherwise more seldom.
constexpr double soonest_review = 1;
constexpr double reviews_in_time_left = 8;

}  // namespace

MarketPolicy::MarketPolicy(FlowGrid& grid, const Scenario& scenario)
    : AuctionPolicy(grid, scenario),
      charges_(grid.nodes().size()),
      review_times_(scenario.jobs.size(), no_time) {
  for (const AccountClass rank : scenario.classes) {
    const Standing standing{rank};
    const double income = standing.income(scenario.cores()).credits();
    accounts_.push_back(
        {standing.default_bid(grid.node_cores(), scenario.cores()), income, income * hours_of_endowment});
  }
}

Aim MarketPolicy::aim_of(const FlowJob& job) const {
  return {.time_left = from_seconds(job.submission.deadline - grid_.now())};
}

MarketPolicy::Account& MarketPolicy::balanced(std::size_t account) {
  Account& own = accounts_[account];
  const double hours = (grid_.now() - std::exchange(own.balanced_at, grid_.now())) / 3600;
  own.balance = std::min(own.balance + hours * (own.income - own.spending), hours_of_savings * own.income);
  return own;
}

void MarketPolicy::on_cleared(std::size_t node, double price) {
  for (const auto& [account, rate] : charges_[node]) balanced(account).spending -= rate;
  charges_[node].clear();
  const std::vector<Seat*>& seats = grid_.nodes()[node].seats;
  const auto account_of = [](const Seat* seat) { return seat->job->submission.account; };
  // An account that is alone pays the floor, which is 0.
  if (price == 0 || std::ranges::adjacent_find(seats, std::not_equal_to(), account_of) == seats.end()) return;
  for (const Seat* seat : seats) {
    if (seat->cores == 0) continue;
    charges_[node].emplace_back(account_of(seat), price * seat->cores);
    balanced(account_of(seat)).spending += price * seat->cores;
  }
}

void MarketPolicy::review_at(const FlowJob& job, double time) {
  const double before = std::exchange(review_times_[job.index], time);
  std::uint64_t& jobs = accounts_[job.submission.account].jobs_with_aims;
  jobs -= reviews_.erase({before, job.index});
  if (time < no_time) jobs += reviews_.emplace(time, job.index).second ? 1 : 0;
}

void MarketPolicy::on_arrival(FlowJob& job) {
  review_at(job, grid_.now());
  plan(job);
  AuctionPolicy::on_arrival(job);
}

void MarketPolicy::on_news(FlowJob& job) {
  const double due = review_times_[job.index];
  if (job.unfinished == 0) return review_at(job, no_time);
  if (due < no_time) review_at(job, std::min(due, grid_.now() + soonest_review));
}

void MarketPolicy::on_review() {
  plan(grid_.job(reviews_.begin()->second));
  settle();
}

void MarketPolicy::plan(FlowJob& job) {
  std::vector<std::size_t> nodes;
  std::vector<NodeView> views;
  for (std::size_t node = 0; node < job.seats.size(); ++node) {
    if (job.queued == 0 && job.seats[node].tasks == 0) continue;
    if (job.seats[node].tasks > 0) grid_.advance(node);
    nodes.push_back(node);
    views.push_back(view_of(job, node));
  }
  const Account& account = balanced(job.submission.account);
  const JobView view{aim_of(job), Credits::of(std::min(account.balance, Credits::most)),
                     account.jobs_with_aims, job.tally.refine(job.predicted), job.queued};
  const Strategy strategy = plan_bids(view, views);
  std::vector<Mandate> mandates(strategy.mandates.empty() ? 0 : job.seats.size());
  for (std::size_t index = 0; index < strategy.mandates.size(); ++index)
    mandates[nodes[index]] = strategy.mandates[index];
  const double left = job.submission.deadline - grid_.now();
  // Soon enough to notice an overrun, too.
  const double age = std::max(grid_.now() - job.submission.arrival, in_seconds(view.task.high));
  const double pause = std::max(soonest_review, std::min(left / reviews_in_time_left, age / 2));
  review_at(job, left > 0 ? grid_.now() + pause : no_time);
  set_mandates(job, std::move(mandates));
}

}  // namespace souk::sim
