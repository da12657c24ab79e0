#include "agents/task/task_agent.hpp"

#include <fmt/format.h>

#include "agents/protocol/guest_protocol.hpp"

namespace souk {
namespace {

/// Results wait this long for company, so that short tasks share reports and commits.
constexpr Duration report_delay = 25ms;
constexpr Duration eager_renewal_interval = 250ms;
/// Paused tasks and unreported results outlast a home that is switched off for a holiday.
constexpr Duration longest_wait_for_home = 14 * 24h;
constexpr Duration patience_of_stopping_node = 2s;
constexpr std::size_t max_draining_runs = 8;
constexpr Duration least_cost_of_move = 2s;
/// Shares are kept by shorter pauses, which are no news.
constexpr Duration notable_pause = 1s;
constexpr Duration patience_with_owner = 1min;
constexpr double assumed_bytes_a_second = 10e6;

/// The tasks of an agent all read the same files of earlier steps, which their base has before they start.
Charter charter_of(const Grant& grant, NodeId base) {
  Charter charter{{.home = grant.home,
                   .recipe = grant.recipe,
                   .lease = grant.lease,
                   .slots = grant.slots,
                   .shared_inputs = grant.shared_inputs}};
  if (grant.inputs.empty()) return charter;
  TaskInputs& inputs = charter.grant.inputs[0] = grant.inputs.begin()->second;
  inputs.shortcuts.clear();
  for (Sourced& source : inputs.sources) {
    if (std::ranges::count(source.holders, base) == 0) source.holders.push_back(base);
  }
  return charter;
}

}  // namespace

void TaskAgent::start(Context& context) {
  arrived_at_ = heard_at_ = claimed_at_ = context.now();
  if (runs_agent(grant_.recipe)) context.notify(runs_.runner(context), charter_of(grant_, context.node()));
}

Address TaskAgent::landlord(const Context& context) const {
  return runs_agent(grant_.recipe) ? runs_.runner(context) : context.local(kinds::resource);
}

std::string TaskAgent::remark() const {
  return fmt::format("{} running, {} waiting", runs_.started().size(), grant_.tasks.size());
}

void TaskAgent::receive(Context& context, const Envelope& envelope) {
  if (envelope.from.agent == job_of(context.self().agent) && !envelope.holds<Undeliverable>()) {
    grant_.home = envelope.from.node;
  }
  const bool handled = dispatch<Allotment, Receipt, Confirm, RollCall, Recall, MoveTo, Dismiss, Undeliverable,
                                Vacate, Bill, Rivalry, WorkspaceReady>(
      envelope, [&](const auto& message) { on(context, envelope.from, message); });
  if (handled) return;
  dispatch<ProcessEnded, ProcessOutput, CheckpointData, Harvested, GuestLegacy>(
      envelope, [&](auto message) { runs_.on(context, std::move(message)); });
  note_ends(context);
  if (outbox_.is_draft_large()) report(context);
}

void TaskAgent::on_restart_of(Context& context, NodeId node) {
  if (node == grant_.home) renew(context);
}

void TaskAgent::on(Context& context, const Address& /*from*/, const Confirm& confirm) {
  if (confirm.moves != grant_.moves || course_ == Course::dismissed) return;
  if (confirm.cancelled && course_ == Course::parked) return dismiss(context);
  const Instant now = context.now();
  heard_at_ = now;
  restraint_ = confirm.restraint;
  haggler_.on(confirm.terms);
  const RangeSet kept = confirm.cancelled ? RangeSet() : grant_.tasks.intersection(confirm.tasks);
  if (std::exchange(grant_.tasks, kept) != kept) outbox_.schedule(now);
  runs_.abandon_if(context, [&](TaskIndex task) {
    return !confirm.tasks.contains(task) && !confirm.contested.contains(task);
  });
  if (confirm.cancelled) {
    course_ = Course::cancelled;
    runs_.stop_all(context);
  }
  lease_end_ = std::max(lease_end_, confirm.asked_at + grant_.lease);
  if (has_lease(now)) {
    if (!std::exchange(was_confirmed_, true)) outbox_.schedule(now + report_delay + restraint_);
    runs_.extend_lease(context, grant_.recipe.runs_in_place() ? lease_end_ : never);
  }
  outbox_.resend_if_stalled(context, home(context), 2 * renewal_interval(grant_.lease) + 1s);
  runs_.fetch_checkpoints(context, true);
}

void TaskAgent::on(Context& context, const Address& /*from*/, const RollCall& call) {
  renew(context);
  if (!call.wants_reports) return;
  outbox_.resend(context, home(context));
  runs_.fetch_checkpoints(context, false);
}

void TaskAgent::on(Context& context, const Address& /*from*/, const Receipt& receipt) {
  const Outbox::Freed freed = outbox_.take_receipt(receipt.reports, context.now());
  for (const std::uint64_t run : freed.runs) context.notify(runs_.runner(context), WantOutput{run});
  in_transit_.erase(freed.checkpointed);
  if (give_up_at_ != never) give_up_at_ = context.now() + patience_of_stopping_node;
}

void TaskAgent::on(Context& context, const Address& from, const Recall& recall) {
  if (recall.vacate) return on(context, from, Vacate{should_start_afresh(context.now())});
  if (course_ == Course::parked || grant_.tasks.take_highest(recall.count).empty()) return;
  context.tally("tasks handed back");
  outbox_.schedule(context.now());
}

void TaskAgent::on(Context& context, const Address& /*from*/, const MoveTo& order) {
  if (course_ != Course::parked || order.moves != grant_.moves + 1 || order.node == context.node()) return;
  context.tally("task agent moved on");
  // Home answers a parked agent only when all its reports are on disk.
  grant_.reports_sent = outbox_.sent();
  ++grant_.moves;
  grant_.lease = order.lease;
  grant_.slots = order.slots;
  context.notify(landlord(context), Release{});
  context.move_to(order.node);
}

void TaskAgent::on(Context& context, const Address& /*from*/, const Dismiss& /*dismissal*/) {
  dismiss(context);
}

void TaskAgent::on(Context& context, const Address& from, const Undeliverable& bounce) {
  const bool job_is_gone = from.agent.kind == kinds::request && bounce.original == Renew::type &&
                           !unpack<Renew>(bounce.body).is_guess;
  if (job_is_gone) dismiss(context);
}

void TaskAgent::dismiss(Context& context) {
  course_ = Course::dismissed;
  grant_.tasks = {};
  runs_.abandon_if(context, [](TaskIndex /*any*/) { return true; });
}

void TaskAgent::on(Context& context, const Address& /*from*/, const Vacate& order) {
  course_ = std::max(course_, Course::leaving);
  if (order.stopping) give_up_at_ = context.now() + patience_of_stopping_node;
  if (order.now || grant_.recipe.limits.checkpoints) runs_.stop_all(context);
}

void TaskAgent::on(Context& context, const Address& /*from*/, const Bill& bill) {
  const bool was_within_limits = !haggler_.has_reached_a_limit();
  haggler_.on(bill);
  if (!was_within_limits || !haggler_.has_reached_a_limit()) return;
  // Home may have more to give, once it knows what has been spent.
  context.tally("spending limit reached");
  outbox_.schedule(context.now());
  renew_at_ = std::min(renew_at_, context.now() + report_delay);
}

void TaskAgent::on(Context& context, const Address& /*from*/, const Rivalry& rivalry) {
  const bool was_alone = haggler_.rivalry() == 0;
  haggler_.on(rivalry);
  // Home spreads a fixed bid, and puts next to nothing on a node without rivals.
  if (was_alone && haggler_.rivalry() > 0 && !haggler_.has_leeway())
    renew_at_ = std::min(renew_at_, context.now() + eager_renewal_interval);
}

/// Home wants to know of charges, and of progress if it plans the bids. Each report costs it a write.
void TaskAgent::schedule_receipts(Instant now) {
  const bool has_charges = haggler_.bill().value_or(Bill{}).total() > reported_charges_;
  if (!outbox_.is_empty() || runs_.is_empty() || !(has_charges || haggler_.has_leeway())) return;
  outbox_.schedule(now + std::clamp<Duration>((now - arrived_at_) / 20, 500ms, 30s));
}

void TaskAgent::on(Context& context, const Address& /*from*/, const WorkspaceReady& answer) {
  const std::optional<Preparations::Failure> failure = preparations_.on(context, answer);
  if (course_ != Course::working) return;
  outbox_.schedule(context.now() + (failure ? 0s : report_delay));
  if (!failure || !grant_.tasks.contains(failure->task)) return;
  grant_.tasks.erase(failure->task);
  if (failure->node_fault.empty() && failure->lost_input.empty())
    return context.tally("task handed back for want of a file");
  outbox_.add(Outcome{failure->task,
                      {.ending = failure->node_fault.empty() ? Ending::cannot_start : Ending::node_fault,
                       .detail = failure->node_fault + failure->lost_input,
                       .started = context.wall(),
                       .finished = context.wall()}});
}

RangeSet TaskAgent::startable(Instant now) const {
  const bool may_run = was_confirmed_ && (has_lease(now) || !grant_.recipe.runs_in_place());
  if (course_ != Course::working || !may_run || outbox_.is_backed_up() ||
      runs_.draining() >= max_draining_runs) {
    return {};
  }
  RangeSet tasks =
      preparations_.are_needed() ? grant_.tasks.intersection(preparations_.ready()) : grant_.tasks;
  tasks.erase(in_transit_);
  if (!grant_.max_running) return tasks;
  return tasks.take_lowest(*grant_.max_running - std::min<std::uint64_t>(*grant_.max_running, runs_.size()));
}

void TaskAgent::on(Context& context, const Address& /*from*/, const Allotment& allotment) {
  if (allotment.evict_one) return runs_.evict_one(context, allotment.running);
  owner_first_ = allotment.owner_first;
  const RangeSet starting =
      startable(context.now()).take_lowest(runs_.run_at_most(context, allotment.running));
  starting.for_each([&](TaskIndex task) { runs_.start(context, task, preparations_.take(task)); });
  grant_.tasks.erase(starting);
  if (!starting.empty())
    outbox_.schedule(context.now() + (grant_.under_suspicion ? 0s : report_delay + restraint_));
  // The resource agent takes its allotment as met, so it must hear from this agent even if nothing changed.
  claim_is_known_ = false;
}

void TaskAgent::note_ends(Context& context) {
  if (give_up_at_ != never) give_up_at_ = context.now() + patience_of_stopping_node;
  const RangeSet checkpointed = runs_.take_checkpointed();
  in_transit_.insert(checkpointed);
  if (course_ < Course::cancelled) grant_.tasks.insert(checkpointed);
  // With nothing left to start, home should hear at once: a user may be waiting, or the next tasks.
  const bool is_urgent = (grant_.tasks.empty() && runs_.is_empty()) || !checkpointed.empty();
  outbox_.schedule(context.now() +
                   (is_urgent ? 0s : restraint_ + (grant_.tasks.empty() ? 0s : report_delay)));
}

void TaskAgent::renew(Context& context) {
  const Instant now = context.now();
  Renew renewal{now, grant_.moves, outbox_.receipted(), is_restless(now), false, haggler_.rivalry()};
  context.notify(home(context), renewal);
  if (now < heard_at_ + grant_.lease) return;
  const std::vector<NodeId>& nodes = context.roster().current();
  renewal.is_guess = true;
  if (!nodes.empty()) context.notify({nodes[context.random() % nodes.size()], home(context).agent}, renewal);
}

void TaskAgent::keep_lease(Context& context) {
  const Instant now = context.now();
  const Duration usual = renewal_interval(grant_.lease);
  const bool is_overdue = !was_confirmed_ || now > heard_at_ + 2 * usual;
  if (context.every(is_overdue ? std::min(usual, eager_renewal_interval) : usual, renew_at_)) renew(context);
  if (has_lease(now)) return context.wake_at(lease_end_);
  if (grant_.recipe.runs_in_place()) runs_.strand_all(context);
  const bool holds_work =
      (!runs_.is_empty() || outbox_.holds_outcomes()) && !context.roster().is_removed(grant_.home);
  if (now > heard_at_ + (holds_work ? longest_wait_for_home : 3 * grant_.lease)) dismiss(context);
}

/// Tasks that cannot checkpoint wait for the node's owner until that has cost as much as their work is worth.
bool TaskAgent::should_start_afresh(Instant now) const {
  return owner_first_ && claimed_.paused > 0 && runs_.have_all_waited_more_than_run(now, patience_with_owner);
}

void TaskAgent::note_pauses(Context& context) {
  if (claimed_.paused == 0 && shown_paused_.first.empty()) return;
  RangeSet paused = runs_.paused_since(context.now() - notable_pause);
  if (paused.size() < claimed_.paused) context.wake_at(context.now() + notable_pause / 2);
  const bool is_for_owner = owner_first_ && !paused.empty();
  std::pair present(std::move(paused), is_for_owner);
  if (present == shown_paused_) return;
  shown_paused_ = std::move(present);
  outbox_.schedule(context.now());
}

/// As in renting skis: it moves once staying has cost as much as moving would, and more warily each time.
bool TaskAgent::is_restless(Instant now) const {
  if (!grant_.recipe.limits.checkpoints) return should_start_afresh(now);
  const bool waits_for_owner = owner_first_ && claimed_.paused > 0;
  if (!waits_for_owner && now > last_outbid_at_ + 2s) return false;
  double bytes = 0;
  for (const auto& [task, past] : grant_.pasts) bytes += static_cast<double>(past.checkpoint.size());
  const Duration cost = least_cost_of_move + from_seconds(2 * bytes / assumed_bytes_a_second);
  const Duration uncounted = waits_for_owner ? now - claimed_at_ : 0s;
  return time_outbid_ + uncounted > cost * (1 + grant_.moves);
}

bool TaskAgent::claim(Context& context) {
  const Instant now = context.now();
  const Duration since = now - std::exchange(claimed_at_, now);
  if (claimed_.paused > 0) {
    time_outbid_ += since * claimed_.paused / (claimed_.paused + claimed_.running);
    last_outbid_at_ = now;
  }
  const Requirements& task = grant_.recipe.needs.requirements;
  Claim claim{grant_.home, haggler_.bid(), task.cpus, task.memory, startable(now).size()};
  claim.checkpoints = grant_.recipe.limits.checkpoints;
  claim.account = grant_.recipe.needs.account;
  claim.reservation = grant_.recipe.needs.reservation;
  claim.gpus = task.gpus;
  claim.watches_rivals = haggler_.watches_rivals();
  runs_.count_into(claim);
  if (std::exchange(claim_is_known_, true) && claim == claimed_) return false;
  claimed_ = claim;
  context.notify(landlord(context), claim);
  return true;
}

void TaskAgent::report(Context& context) {
  const Bill bill = haggler_.bill().value_or(Bill{});
  reported_charges_ = bill.total();
  outbox_.send(
      context, home(context),
      {.running = runs_.started(),
       .waiting = grant_.tasks,
       .parked = course_ == Course::parked,
       .bill = bill,
       .progress = runs_.least_progress(context.now()),
       .fetching = std::min<std::uint64_t>(
           preparations_.preparing(), grant_.slots - std::min<std::uint64_t>(grant_.slots, runs_.size())),
       .shipping = preparations_.take_shipping(),
       .paused = shown_paused_.first,
       .owner_first = shown_paused_.second});
}

void TaskAgent::settle(Context& context) {
  const Instant now = context.now();
  if (now >= give_up_at_ && runs_.draining() == runs_.started().size()) dismiss(context);
  if (now < give_up_at_) context.wake_at(give_up_at_);
  if (course_ == Course::leaving && !grant_.tasks.empty() && (runs_.is_empty() || !runs_.are_all_ending())) {
    // Unstarted tasks travel on with the agent, unless it must stay for those that run.
    if (runs_.is_empty()) {
      course_ = Course::parked;
    } else {
      grant_.tasks = {};
    }
    outbox_.schedule(now);
  }
  if (course_ != Course::dismissed) keep_lease(context);
  preparations_.settle(context, course_ == Course::working ? grant_.tasks : RangeSet(), runs_.size());
  // A claim is answered with the bill up to now, which the report should carry.
  const bool awaits_bill = claim(context) && haggler_.bill();
  if (course_ != Course::dismissed) {
    note_pauses(context);
    if (now >= outbox_.due_at() && !awaits_bill) report(context);
    schedule_receipts(now);
    context.wake_at(outbox_.due_at());
  }
  if (runs_.is_empty() && grant_.tasks.empty() && (outbox_.is_empty() || course_ == Course::dismissed)) {
    context.notify(landlord(context), Release{});
    context.retire();
  }
}

}  // namespace souk
