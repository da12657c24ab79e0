#include "agents/request/request_agent.hpp"

#include <fmt/format.h>

#include "agents/planning/historian_agent.hpp"
#include "agents/request/job_view.hpp"
#include "agents/request/line_pages.hpp"

namespace souk {
namespace {

constexpr Duration room_check_interval = 500ms;

/// The job's id as the user at that node types it.
std::string label_for(const Context& context, const Address& client) {
  const JobId& job = context.self().agent;
  if (job.origin == client.node) return std::to_string(job.serial);
  return fmt::format("{}@{}", job.serial, context.roster().name_of(job.origin));
}

void refuse_as_unfinished(Context& context, const Address& client) {
  context.notify(client,
                 Refusal{false, fmt::format("job {0} has not ended; `souk wait {0}` or cancel it first",
                                            label_for(context, client))});
}

}  // namespace

void RequestAgent::start(Context& context) {
  if (newborn_) {
    begin(context, *newborn_);
    newborn_.reset();
  } else {
    resume(context);
  }
  // After a restore from backup, agents may be about whose epochs this state has never heard of.
  state_.next_epoch = std::max<Epoch>(state_.next_epoch, context.wall().time_since_epoch().count());
  if (!revival_.holds_back()) take_up_grants(context);
}

void RequestAgent::begin(Context& context, const Newborn& newborn) {
  state_ = {.name = spec_.name,
            .account = spec_.account(),
            .home = context.node(),
            .submitted = context.wall(),
            .total = spec_.numbers.size(),
            .longest_line = store_lines(context, newborn.lines)};
  context.put(job_tables::spec, {}, spec_);
  context.save();
  context.send(newborn.submitter, Submitted{context.self().agent});
  context.notify(context.local(kinds::historian),
                 AskPredictions{state_.account, {traits_of(spec_.recipe, state_.submitted)}});
  lines_are_stored_ = !spec_.has_lines;
  if (!lines_are_stored_) context.send(context.self(), Committed{});
}

void RequestAgent::resume(Context& context) {
  std::optional<JobSpec> spec = context.records().get<JobSpec>(job_tables::spec, {});
  if (!spec)
    throw Error(Fault::operation, "the store is damaged: a job has lost its description; restore a backup");
  spec_ = std::move(*spec);
  purse_.resume(context, state_.home != context.node());
  if (state_.home != context.node()) {
    context.send(address_at(std::exchange(state_.home, context.node()), kinds::broker), Withdraw{});
    context.save();
  }
  revival_.load(context);
  if (!state_.finished) table_.load(context.records());
}

void RequestAgent::take_up_grants(Context& context) {
  if (state_.finished) return;
  leases_.load(context);
  enlist(context);
}

void RequestAgent::enlist(Context& context) {
  context.notify(context.local(kinds::broker), bidder_.enlistment(context, spec_.recipe.needs));
  dispatcher_.tell_broker_everything();
}

void RequestAgent::on(Context& context, const Address& from, const Struck& /*notice*/) {
  if (from.node == context.node() && !state_.finished) enlist(context);
}

void RequestAgent::on(Context& context, const Address& /*from*/, const Predictions& answer) {
  state_.prior = answer.predictions.at(0);
  context.save();
}

void RequestAgent::receive_while_held_back(Context& context, const Envelope& envelope) {
  if (revival_.receive(context, envelope)) {
    if (!revival_.holds_back()) take_up_grants(context);
    return;
  }
  if (enquiries_.receive(context, envelope)) return;
  dispatch<Cancel, Retry, Rebid, Forget>(envelope, [&](auto order) {
    if (!revival_.may_be_stale(context)) return on(context, envelope.from, std::move(order));
    context.notify(
        envelope.from,
        Refusal{false, fmt::format("job {} was restored, and is asking the other nodes for a later "
                                   "copy; try again shortly",
                                   label_for(context, envelope.from))});
  });
}

void RequestAgent::receive(Context& context, const Envelope& envelope) {
  // To another account, the job is not there.
  if (!acts_for(envelope.from, state_.account))
    return context.notify(envelope.from, Undeliverable{envelope.type});
  if (revival_.holds_back()) return receive_while_held_back(context, envelope);
  const bool handled = reports_.receive(context, envelope) || revival_.receive(context, envelope) ||
                       leases_.receive(context, envelope) || dispatcher_.receive(context, envelope) ||
                       enquiries_.receive(context, envelope) || relocation_.receive(context, envelope) ||
                       bidder_.receive(context, envelope);
  if (!handled) {
    dispatch<Committed, FilesExported, Predictions, Struck, Cancel, Retry, Rebid, Forget>(
        envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
  }
  // A durable agent can be frozen for its move between any two handlers, with records and state as they
  // stand.
  if (context.effects().save) {
    postings_.write(context);
    enquiries_.note_write();
  }
}

void RequestAgent::on(Context& context, const Address& from, const Committed& committed) {
  if (from.node != context.node()) return;
  lines_are_stored_ = true;
  if (committed.departure) leases_.on_departed(context, *committed.departure);
  if (!committed.departure) enquiries_.on_committed(context);
}

void RequestAgent::on(Context& context, const Address& from, const FilesExported& answer) {
  if (from.node != context.node()) return;
  table_.on(context, answer);
  context.save();
}

void RequestAgent::send_status(Context& context, const Address& to) const {
  context.send(to, status_of(context.self().agent, state_, context.node(), context.wall()));
}

void RequestAgent::on(Context& context, const Address& from, const Cancel& /*order*/) {
  if (!state_.finished && !state_.cancelled && state_.done + state_.failed < state_.total) {
    state_.cancelled = true;
    context.save();
    leases_.call_roll(context);
  }
  send_status(context, from);
}

void RequestAgent::on(Context& context, const Address& from, Retry order) {
  std::string objection = objection_to(order.spec);
  if (order.spec.numbers != spec_.numbers || order.spec.has_lines != spec_.has_lines) {
    objection = "a retry cannot change which tasks there are; submit a new job";
  }
  if (!objection.empty()) return context.notify(from, Refusal{true, objection});
  // The new round reads the last one's results, so they must be on disk.
  if (!state_.finished || !enquiries_.committed_state(context).finished)
    return refuse_as_unfinished(context, from);
  if (context.disk_is_full())
    return context.notify(from, Refusal{false, "the disk at the job's home is full; make room"});
  if (state_.done < state_.total) {
    order.spec.recipe.needs.witness = spec_.recipe.needs.witness;
    order.spec.recipe.needs.account = spec_.account();
    spec_ = std::move(order.spec);
    state_.name = spec_.name;
    context.put(job_tables::spec, {}, spec_);
    table_.load(context.records());
    table_.begin_new_round(context);
    bidder_.start_afresh(context);
    context.save();
    enlist(context);
  }
  send_status(context, from);
}

void RequestAgent::on(Context& context, const Address& from, const Rebid& order) {
  JobSpec changed = spec_;
  std::tie(changed.bid, changed.budget, changed.deadline) = std::tie(order.bid, order.budget, order.deadline);
  if (const std::string objection = objection_to(changed); !objection.empty())
    return context.notify(from, Refusal{true, objection});
  if (state_.finished || state_.cancelled) {
    return context.notify(
        from, Refusal{false, fmt::format("job {0} has ended; `souk retry {0}` takes these options too",
                                         label_for(context, from))});
  }
  spec_ = std::move(changed);
  context.put(job_tables::spec, {}, spec_);
  context.save();
  bidder_.start_afresh(context);
  enlist(context);
  send_status(context, from);
}

void RequestAgent::on(Context& context, const Address& from, const Forget& /*order*/) {
  if (!state_.finished && !state_.cancelled) return refuse_as_unfinished(context, from);
  postings_.dismiss_all(context);
  if (!state_.finished) purse_.close(context);
  context.notify(context.local(kinds::broker), Withdraw{});
  context.send(from, Agreed{});
  context.retire();
}

void RequestAgent::work(Context& context) {
  leases_.inspect(context);
  table_.settle(context);
  const bool has_ended = state_.done + state_.failed == state_.total ||
                         (state_.cancelled && state_.exporting.empty() && !postings_.holds_tasks());
  if (has_ended) postings_.dismiss_all(context);
  postings_.write(context);
  const Address broker = context.local(kinds::broker);
  if (auto demand = dispatcher_.take_demand(lines_are_stored_ && !context.disk_is_full())) {
    demand->aim = bidder_.aim(context.wall());
    context.notify(broker, *demand);
  }
  if (context.disk_is_full()) context.wake_at(context.now() + room_check_interval);
  if (has_ended) return finish(context);
  bidder_.settle(context);
  const bool had_money = state_.spending.funding != Funding::budget_spent;
  purse_.settle(context);
  if (had_money && state_.spending.funding == Funding::budget_spent) {
    enlist(context);
    context.wake_at(context.now());
  }
}

void RequestAgent::finish(Context& context) {
  state_.finished = context.wall();
  state_.expectation.reset();
  purse_.close(context);
  context.save();
  context.notify(context.local(kinds::broker), Withdraw{});
  if (state_.run_times.count == 0) return;
  context.notify(context.local(kinds::historian),
                 Testimony{state_.account, traits_of(spec_.recipe, state_.submitted),
                           from_seconds(state_.run_times.mean)});
}

void RequestAgent::settle(Context& context) {
  revival_.settle(context);
  if (!state_.finished && !revival_.holds_back()) work(context);
  if (context.effects().save) enquiries_.note_write();
  enquiries_.settle(context);
  if (!revival_.holds_back()) relocation_.settle(context);
}

}  // namespace souk
