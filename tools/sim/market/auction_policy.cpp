#include "tools/sim/market/auction_policy.hpp"

#include <algorithm>
#include <cmath>

namespace souk::sim {
namespace {

constexpr double rounding = 1e-6;
constexpr double least_price = 1e-9;
constexpr double price_tolerance = 1.001;

}  // namespace

double resting_price(double cores, std::span<const Mandate> mandates, std::span<const Bid> bids,
                     double guess) {
  const auto fills = [&](double price) {
    double bought = 0;
    for (std::size_t index = 0; index < bids.size(); ++index)
      bought +=
          std::min(bids[index].demand * price, mandates[index].bid_at(price, bids[index].demand, cores));
    return bought > (cores + rounding) * price;
  };
  double low = guess > 0 ? guess : 1;
  double high = low;
  for (; !fills(low); low /= 2) {
    if (low < least_price) return 0;
    high = low;
  }
  for (high = std::max(high, 2 * low); fills(high); high *= 2) low = high;
  while (high > low * price_tolerance) {
    const double middle = std::sqrt(low * high);
    (fills(middle) ? low : high) = middle;
  }
  return high;
}

AuctionPolicy::AuctionPolicy(FlowGrid& grid, const Scenario& scenario)
    : grid_(grid),
      bidders_(scenario.jobs.size() + scenario.classes.size()),
      mandates_(scenario.jobs.size()),
      trades_(grid.nodes().size()) {}

Aim AuctionPolicy::aim_of(const FlowJob& /*job*/) const { return {}; }

Rate AuctionPolicy::default_bid_of(const FlowJob& /*job*/) const { return Rate::of_credits(1); }

void AuctionPolicy::on_news(FlowJob& job) {
  const Rate bid = default_bid_of(job);
  if (job.unfinished > 0 && mandates_[job.index].empty())
    mandates_[job.index].assign(trades_.size(), {0, bid, bid});
}

void AuctionPolicy::on_arrival(FlowJob& job) {
  on_news(job);
  place(job);
  settle();
}

void AuctionPolicy::on_tasks_ended(FlowJob& job, std::size_t node) {
  if (job.unfinished == 0) mandates_[job.index] = std::vector<Mandate>();
  changed_.insert(node);
  on_news(job);
  settle();
}

NodeView AuctionPolicy::view_of(const FlowJob& job, std::size_t node) const {
  const Seat& seat = job.seats[node];
  const double cores = grid_.node_cores();
  return {.cores = cores,
          .speed = grid_.nodes()[node].speed,
          .default_bid = default_bid_of(job),
          .rivals = {trades_[node].price * std::max(0.0, cores - seat.cores),
                     std::max(0.0, trades_[node].demand - seat.tasks)},
          .started = seat.tasks,
          .progress = from_seconds(seat.least_progress())};
}

std::size_t AuctionPolicy::bidder_of(const FlowJob& job) const {
  return mandates_[job.index].empty() ? mandates_.size() + job.submission.account : job.index;
}

bool AuctionPolicy::has_seat(std::size_t bidder, std::size_t node) const {
  if (bidder < mandates_.size()) return grid_.job(bidder).seats[node].tasks > 0;
  return std::ranges::any_of(grid_.nodes()[node].seats,
                             [&](const Seat* seat) { return bidder_of(*seat->job) == bidder; });
}

void AuctionPolicy::set_mandates(FlowJob& job, std::vector<Mandate> mandates) {
  std::vector<Mandate>& own = mandates_[job.index];
  const bool changes_line = own.empty() != mandates.empty() && job.is_in_line;
  for (std::size_t node = 0; node < trades_.size(); ++node) {
    const bool differs = own.empty() != mandates.empty() || (!own.empty() && own[node] != mandates[node]);
    if (differs && job.seats[node].tasks > 0) changed_.insert(node);
  }
  if (changes_line) leave_line(job);
  own = std::move(mandates);
  if (changes_line) place(job);
}

void AuctionPolicy::join_line(FlowJob& job) {
  job.is_in_line = true;
  bidders_[bidder_of(job)].line.push_back(&job);
  if (!waiting_.insert(bidder_of(job)).second) return;
  for (std::size_t node = 0; node < trades_.size(); ++node) changed_.insert(node);
}

void AuctionPolicy::leave_line(FlowJob& job) {
  job.is_in_line = false;
  std::list<FlowJob*>& line = bidders_[bidder_of(job)].line;
  line.erase(std::ranges::find(line, &job));
  if (!line.empty()) return;
  waiting_.erase(bidder_of(job));
  for (std::size_t node = 0; node < trades_.size(); ++node) changed_.insert(node);
}

/// A task starts at once on a free core, or on a node where its bidder has none yet. The others must wait.
void AuctionPolicy::place(FlowJob& job) {
  const std::size_t bidder = bidder_of(job);
  const Prediction task = job.tally.refine(job.predicted);
  const std::uint32_t queued = job.queued;
  while (job.queued > 0 && !waiting_.contains(bidder)) {
    std::optional<std::pair<NodeRank, std::size_t>> best;
    for (std::size_t node = 0; node < trades_.size(); ++node) {
      const std::pair choice(rank_node(aim_of(job), task, view_of(job, node), job.seats[node].tasks), node);
      if (best && choice >= *best) continue;
      if (trades_[node].demand < grid_.node_cores() || !has_seat(bidder, node)) best = choice;
    }
    if (!best) break;
    const std::size_t node = best->second;
    const auto tasks = static_cast<std::uint32_t>(
        std::clamp<double>(grid_.node_cores() - trades_[node].demand, 1, job.queued));
    grid_.start(job, node, tasks);
    trades_[node].demand += tasks;
    changed_.insert(node);
  }
  if (job.queued > 0) join_line(job);
  if (job.queued < queued) on_news(job);
}

void AuctionPolicy::settle() {
  while (!changed_.empty()) clear(changed_.extract(changed_.begin()).value());
}

void AuctionPolicy::enter_bidders(std::size_t node) {
  entries_.clear();
  entry_mandates_.clear();
  const auto enter = [&](const FlowJob& job) -> Entry& {
    const std::size_t bidder = bidder_of(job);
    std::size_t& entry = bidders_[bidder].entry;
    if (entry < entries_.size() && entries_[entry].bidder == bidder) return entries_[entry];
    entry = entries_.size();
    entry_mandates_.push_back(bidder == job.index ? mandates_[bidder][node]
                                                  : Mandate{0, default_bid_of(job), default_bid_of(job)});
    return entries_.emplace_back(Entry{bidder});
  };
  for (const Seat* seat : grid_.nodes()[node].seats) enter(*seat->job).started += seat->tasks;
  for (const std::size_t bidder : waiting_) enter(*bidders_[bidder].line.front());
  bids_.clear();
  for (const Entry& entry : entries_) {
    const double waiting = bidders_[entry.bidder].line.empty() ? 0 : 1;
    bids_.push_back({{}, std::min(entry.started + waiting, grid_.node_cores())});
  }
}

void AuctionPolicy::clear(std::size_t node) {
  const double cores = grid_.node_cores();
  enter_bidders(node);
  const bool any_adapts =
      std::ranges::any_of(entry_mandates_, [](const Mandate& one) { return one.most > one.least; });
  const double price = any_adapts ? resting_price(cores, entry_mandates_, bids_, trades_[node].price) : 0;
  double demand = 0;
  for (std::size_t index = 0; index < bids_.size(); ++index) {
    bids_[index].rate = Rate::of_credits(entry_mandates_[index].bid_at(price, bids_[index].demand, cores));
    demand += bids_[index].demand;
  }
  Clearing clearing = clear_auction(cores, bids_);
  trades_[node] = {clearing.price, demand};
  // A bidder's running tasks come before its paused ones, and those before new ones.
  std::vector<double> held;
  held.reserve(grid_.nodes()[node].seats.size());
  for (const Seat* seat : grid_.nodes()[node].seats) {
    double& left = clearing.cores[bidders_[bidder_of(*seat->job)].entry];
    held.push_back(std::min<double>(left, seat->tasks));
    left -= held.back();
  }
  grid_.allot(node, held);
  on_cleared(node, clearing.price);
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (clearing.cores[index] > rounding) start_next(entries_[index].bidder, node);
  }
}

void AuctionPolicy::start_next(std::size_t bidder, std::size_t node) {
  std::list<FlowJob*>& line = bidders_[bidder].line;
  FlowJob& job = *line.front();
  grid_.start(job, node, 1);
  changed_.insert(node);
  if (job.queued == 0) {
    leave_line(job);
  } else {
    line.splice(line.end(), line, line.begin());
  }
  on_news(job);
}

}  // namespace souk::sim
