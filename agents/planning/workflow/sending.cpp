// The dispatcher's choice of the tasks that leave the queues, and of the nodes that get them.
#include <algorithm>
#include <cmath>

#include "agents/planning/workflow/dispatcher.hpp"

namespace souk::planning {
namespace {

/// Tasks up to this long are sent ahead of free cores, `batch_time` of them, when half of that is left.
constexpr Seconds tiny = 0.1;
constexpr Seconds batch_time = 0.4;
/// Shorter times are lost in the delays of messages.
constexpr Seconds moment = 0.01;
/// How many nodes of its cluster, and how many of any, a node compares itself with.
constexpr int partners = 3;

}  // namespace

bool Dispatcher::has_cores_for(TaskIndex task, NodeIndex node) const {
  const Worker& worker = scene_.fleet[node];
  return desks_[node].out_cores + worker.cores_for(graph().task(task)) <= worker.cores;
}

bool Dispatcher::can_take_ahead(TaskIndex task, NodeIndex node) const {
  if (scene_.estimates.is_guess(task) || scene_.run_time(task, node) > tiny) return false;
  return out_time(node) < (desks_[node].batch == none ? batch_time / 2 : batch_time);
}

bool Dispatcher::is_idle(NodeIndex node) const {
  return desks_[node].queue.empty() && desks_[node].out_cores < scene_.fleet[node].cores;
}

void Dispatcher::feed(NodeIndex node) {
  Desk& desk = desks_[node];
  effort_ += 2;
  if (std::exchange(desk.has_made_progress, false) && scene_.fleet[node].cores > 0) {
    if (desk.out_cores == 0) desk.fetched_at = -forever;
    desk.drained_at = std::max(scene_.now, desk.fetched_at) + out_time(node);
  }
  // While others are idle, half of the queue is left for them to look at.
  const std::size_t left_for_others = idle_.empty() ? 0 : desk.queue.size() / 2;
  while (!desk.queue.empty()) {
    const TaskIndex task = desk.queue.first();
    const Fetch fetch = scene_.fetch(task, node);
    effort_ += 1 + graph().inputs(task).size();
    const bool goes_ahead = desk.queue.size() > left_for_others && can_take_ahead(task, node);
    if (!has_cores_for(task, node) && !goes_ahead) {
      // One more task for each core may go early, so that its inputs arrive as the core falls free.
      const Seconds fetching = fetch.ends - scene_.now;
      if (fetching < moment || desk.out_cores >= 2 * scene_.fleet[node].cores ||
          scene_.estimates.is_guess(task))
        break;
      if (const Seconds due = desk.drained_at - fetching; due > scene_.now + moment) {
        review(node, due);
        break;
      }
    }
    if (must_wait(fetch, node)) break;
    send(task, node);
  }
  rank(node);
}

bool Dispatcher::must_wait(const Fetch& fetch, NodeIndex node) {
  if (fetch.awaited == none) return false;
  waiting_for_files_.emplace(fetch.awaited, scene_.fleet.cluster(node), node);
  review(node, fetch.patience_ends);
  return true;
}

void Dispatcher::balance(NodeIndex node) {
  for (Move move; has_effort_left() && (move = best_move(node)).task != none;) {
    const NodeIndex from = seats_[move.task].node;
    send(move.task, move.to);
    // Tiny tasks move in batches.
    while (can_take_ahead(move.task, move.to)) {
      Move next;
      weigh(from, move.to, next);
      if (next.task == none) break;
      send(next.task, move.to);
      move = next;
    }
    touch(move.to);
    rank(from);
    rank(move.to);
  }
  // If what is out overruns, the queue may be better off elsewhere. Each look doubles the wait for the next.
  const Desk& desk = desks_[node];
  const Seconds late = scene_.now - desk.drained_at;
  if (!desk.queue.empty() && desk.out_cores > 0)
    review(node, std::max(scene_.now, desk.drained_at) + std::max({5 * moment, late, -late / 8}));
}

Dispatcher::Move Dispatcher::best_move(NodeIndex node) {
  Move best;
  const bool takes = is_idle(node);
  if (!takes && desks_[node].queue.empty()) return best;
  const ClusterIndex cluster = scene_.fleet.cluster(node);
  for (const ClusterIndex scope : {cluster, Ranking::anywhere}) {
    (takes ? loaded_ : idle_).visit(scope, partners, [&](NodeIndex other) {
      const NodeIndex from = takes ? other : node;
      const NodeIndex to = takes ? node : other;
      const auto is_taken = [&](std::uint32_t kind) { return scene_.fleet[to].takes(kind); };
      if (from == to || desks_[from].queue.ends(is_taken).first == none) return false;
      if (is_idle(to) && (scope == cluster || scene_.fleet.cluster(other) != cluster)) weigh(from, to, best);
      return true;
    });
  }
  return best;
}

/// Makes the move of the first task in the queue, or else of the last, the `best` if it gains more.
void Dispatcher::weigh(NodeIndex from, NodeIndex to, Move& best) {
  const auto [first, last] =
      desks_[from].queue.ends([&](std::uint32_t kind) { return scene_.fleet[to].takes(kind); });
  if (first == none) return;
  const double toll = plan_ ? plan_->toll : 1;
  for (const TaskIndex task : {first, last}) {
    const bool has_cores = has_cores_for(task, to);
    if (!has_cores && !can_take_ahead(task, to)) continue;
    effort_ += 2 + 2 * graph().inputs(task).size();
    const Fetch fetch = scene_.fetch(task, to);
    const Seconds starts = std::max(fetch.ends, scene_.now + (has_cores ? 0 : out_time(to)));
    const Seconds gain = cost_if_left(task, task != last || first == last, toll) -
                         (starts + scene_.run_time(task, to) + toll * fetch.crossing);
    if (gain > moment && !must_wait(fetch, to)) {
      if (gain > best.gain) best = {task, to, gain};
      return;
    }
    if (first == last) return;
  }
}

/// When the task would end where it waits, plus its tolls.
Seconds Dispatcher::cost_if_left(TaskIndex task, bool is_first, double toll) const {
  const Seat& seat = seats_[task];
  const Desk& desk = desks_[seat.node];
  const Fetch fetch = scene_.fetch(task, seat.node);
  // What has overrun is expected to overrun by as much again.
  const Seconds busy = has_cores_for(task, seat.node) ? 0 : std::abs(desk.drained_at - scene_.now);
  // The queue's estimates may be older than what has been learnt since.
  const double work_before = is_first ? 0 : (desk.queued_work - seat.work) * work_of(task) / seat.work;
  const Seconds starts =
      std::max(fetch.ends, scene_.now + busy + work_before / scene_.fleet[seat.node].capacity());
  return starts + scene_.run_time(task, seat.node) + toll * fetch.crossing;
}

void Dispatcher::send(TaskIndex task, NodeIndex node) {
  effort_ += 6 + 3 * graph().inputs(task).size();
  Desk& desk = desks_[node];
  const Seconds fetched_at = scene_.fetch(task, node).ends;
  scene_.copies.book({graph().inputs(task), node, scene_.now}, *scene_.fleet.clusters, scene_.estimates);
  seat_out(task, node);
  desk.fetched_at = std::max(desk.fetched_at, fetched_at);
  desk.drained_at = std::max(desk.drained_at, fetched_at) + seats_[task].work / scene_.fleet[node].capacity();
  if (desk.batch == none) {
    desk.batch = orders_.batches.size();
    orders_.batches.push_back({.node = node, .part = scene_.fleet.cluster(node)});
  }
  orders_.batches[desk.batch].tasks.push_back(task);
}

void Dispatcher::rank(NodeIndex node) {
  const Desk& desk = desks_[node];
  const Worker& worker = scene_.fleet[node];
  const ClusterIndex cluster = scene_.fleet.cluster(node);
  idle_.set(node, cluster, is_idle(node) ? std::optional(-worker.speed) : std::nullopt);
  loaded_.set(node, cluster,
              desk.queue.empty() ? std::nullopt
                                 : std::optional(-desk.drained_at - desk.queued_work / worker.capacity()));
  if (desk.queue.empty() && !is_idle(node))
    reviews_.erase({std::exchange(desks_[node].review_at, forever), node});
}

void Dispatcher::review(NodeIndex node, Seconds at) {
  Seconds& review_at = desks_[node].review_at;
  if (at >= review_at) return;
  reviews_.erase({std::exchange(review_at, at), node});
  reviews_.emplace(at, node);
}

}  // namespace souk::planning
