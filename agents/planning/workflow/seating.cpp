// The dispatcher's choice of the queue that each ready task waits in.
#include <algorithm>

#include "agents/planning/workflow/dispatcher.hpp"

namespace souk::planning {
namespace {

/// Even a task that does nothing has to be started.
constexpr double least_work = 2e-4;
/// The readers of a file that has more do not all follow it.
constexpr std::size_t few_consumers = 4;

}  // namespace

void Dispatcher::seat_the_ready() {
  for (const TaskIndex task : scene_.progress.take_blocked()) reseat(task);
  for (; next_to_reseat_ < graph().tasks() && has_effort_left(); ++next_to_reseat_, ++effort_)
    if (seats_[next_to_reseat_].is != Is::nowhere) reseat(next_to_reseat_);
  for (TaskIndex task = none; has_effort_left() && (task = scene_.progress.take_freed()) != none;)
    reseat(task);
  while (!moving_lines_.empty() && has_effort_left()) {
    const std::uint32_t index = *moving_lines_.begin();
    const Kind& kind = kinds_[index];
    if (kind.line.empty() || kind.workers == 0 || kind.queued + kind.out >= graph().limit(index)) {
      moving_lines_.erase(index);
    } else {
      enqueue(kind.line.begin()->task);
    }
  }
}

void Dispatcher::reseat(TaskIndex task) {
  Seat& seat = seats_[task];
  ++effort_;
  if (seat.is == Is::out) return;
  unseat(task);
  if (!scene_.progress.can_run(task)) return;
  if (graph().is_barrier(task)) return scene_.progress.finish(task);
  seat.urgency = plan_ ? plan_->urgency[task] : 0;
  const std::uint32_t kind = graph().task(task).kind;
  if (kinds_[kind].workers > 0 && graph().limit(kind) == none) return enqueue(task);
  seat.is = Is::in_line;
  kinds_[kind].line.insert({seat.urgency, task});
  moving_lines_.insert(kind);
}

void Dispatcher::unseat(TaskIndex task) {
  Seat& seat = seats_[task];
  const Is was = std::exchange(seat.is, Is::nowhere);
  if (was == Is::nowhere) return;
  const DagTask& given = graph().task(task);
  Kind& kind = kinds_[given.kind];
  if (was == Is::in_line) {
    kind.line.erase({seat.urgency, task});
    return;
  }
  Desk& desk = desks_[seat.node];
  if (was == Is::queued) {
    --kind.queued;
    desk.queue.remove(given.kind, {seat.urgency, task});
    desk.queued_work = desk.queue.empty() ? 0 : desk.queued_work - seat.work;
  } else {
    --kind.out;
    desk.out_cores -= given.cores;
    desk.out_work = desk.out_cores == 0 ? 0 : desk.out_work - seat.work;
    desk.has_made_progress = true;
  }
  if (!kind.line.empty()) moving_lines_.insert(given.kind);
  touch(seat.node);
}

void Dispatcher::enqueue(TaskIndex task) {
  effort_ += 3 + graph().inputs(task).size();
  unseat(task);
  Seat& seat = seats_[task];
  seat = {Is::queued, choose_node(task), seat.urgency, work_of(task)};
  ++kinds_[graph().task(task).kind].queued;
  desks_[seat.node].queue.add(graph().task(task).kind, {seat.urgency, task});
  desks_[seat.node].queued_work += seat.work;
  touch(seat.node);
}

void Dispatcher::seat_out(TaskIndex task, NodeIndex node) {
  unseat(task);
  seats_[task] = {.is = Is::out, .node = node, .work = work_of(task)};
  ++kinds_[graph().task(task).kind].out;
  desks_[node].out_cores += graph().task(task).cores;
  desks_[node].out_work += seats_[task].work;
}

NodeIndex Dispatcher::choose_node(TaskIndex task) {
  const std::uint32_t kind = graph().task(task).kind;
  const auto fits = [&](NodeIndex node) { return node < desks_.size() && scene_.fleet[node].takes(kind); };
  const NodeIndex planned = plan_ && fits(plan_->nodes[task]) ? plan_->nodes[task] : none;
  if (const NodeIndex holder = follow_inputs(task, planned); fits(holder)) return holder;
  if (planned != none) return planned;
  NodeIndex& next = kinds_[kind].next_worker;
  do next = (next + 1) % desks_.size();
  while (!fits(next));
  return next;
}

/// The node that made its largest input, unless the plan means that input to travel; or none.
NodeIndex Dispatcher::follow_inputs(TaskIndex task, NodeIndex planned) const {
  FileIndex largest = none;
  for (const FileIndex input : graph().inputs(task)) {
    if (graph().file(input).producer == none || graph().file(input).consumers.size() > few_consumers)
      continue;
    if (largest == none || scene_.estimates.bytes(input) > scene_.estimates.bytes(largest)) largest = input;
  }
  if (largest == none) return none;
  const NodeIndex holder = scene_.copies.holder(largest);
  if (planned == none) return holder;
  if (plan_->nodes[graph().file(largest).producer] != planned || scene_.copies.is_at(largest, planned))
    return none;
  return scene_.fetch(task, holder).ends <= scene_.fetch(task, planned).ends ? holder : none;
}

double Dispatcher::work_of(TaskIndex task) const { return std::max(scene_.estimates.work(task), least_work); }

void Dispatcher::touch(NodeIndex node) {
  if (!std::exchange(desks_[node].has_changed, true)) changed_.push_back(node);
}

void Dispatcher::make_room_for(NodeIndex node) {
  if (node < desks_.size()) return;
  desks_.resize(node + 1);
  scene_.fleet.workers.resize(node + 1);
}

}  // namespace souk::planning
