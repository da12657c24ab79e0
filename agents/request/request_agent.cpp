#include "agents/request/request_agent.hpp"

#include <fmt/format.h>

#include "agents/planning/historian_agent.hpp"
#include "agents/protocol/guest_protocol.hpp"
#include "agents/request/job_view.hpp"
#include "agents/request/line_pages.hpp"

namespace souk {
namespace {

constexpr Duration room_check_interval = 500ms;
constexpr Epoch epochs_skipped = 1 << 20;
/// A history holds too few jobs to know more steps than this.
constexpr std::size_t steps_remembered = 64;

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
    begin(context, *std::exchange(newborn_, std::nullopt));
  } else {
    resume(context);
  }
  // After a crash or a restore, agents may be about whose epochs this state has never heard of.
  state_.next_epoch = std::max<Epoch>(state_.next_epoch, context.wall().time_since_epoch().count()) +
                      context.random() % epochs_skipped;
  if (!revival_.holds_back()) take_up_grants(context);
}

void RequestAgent::begin(Context& context, Newborn newborn) {
  state_ = {.name = spec_.name,
            .account = spec_.account(),
            .home = context.node(),
            .submitted = context.wall(),
            .total = spec_.numbers.size(),
            .longest_line = store_lines(context, newborn.lines)};
  context.put(job_tables::spec, {}, spec_);
  context.save();
  if (newborn.workflow) {
    steps_.store(context, std::move(*newborn.workflow));
    state_.frontier = state_.total;
  }
  files_.store(context, std::move(newborn.inputs));
  files_.gather(context);
  submitter_ = newborn.submitter;
  acknowledge(context);
  if (!steps_.is_workflow()) ask_for_predictions(context);
  // Until the job is on disk its number may be given again, and a guest host would keep this one's charter.
  is_stored_ = !spec_.has_lines && !steps_.is_workflow() && !runs_agent(spec_.recipe);
  if (!is_stored_) context.send(context.self(), Committed{});
}

void RequestAgent::acknowledge(Context& context) {
  if (!submitter_ || !files_.are_gathered()) return;
  const Address submitter = *std::exchange(submitter_, std::nullopt);
  if (files_.problem().empty()) return context.send(submitter, Submitted{context.self().agent});
  context.send(submitter, Refusal{false, files_.problem()});
  files_.release_at_home(context);
  purse_.close(context);
  context.notify(context.local(kinds::broker), Withdraw{});
  context.retire();
}

void RequestAgent::ask_for_predictions(Context& context) const {
  AskPredictions question{state_.account};
  if (!steps_.is_workflow()) question.jobs = {traits_of(spec_.recipe, state_.submitted)};
  for (std::size_t step = 0; step < std::min(steps_.all().size(), steps_remembered); ++step) {
    question.jobs.push_back(traits_of(steps_.all()[step].spec.recipe, state_.submitted));
  }
  context.notify(context.local(kinds::historian), question);
}

void RequestAgent::testify(Context& context) const {
  const auto tell = [&](const Recipe& recipe, const RunTally& tally) {
    if (tally.count == 0) return;
    context.notify(context.local(kinds::historian),
                   Testimony{state_.account, traits_of(recipe, state_.submitted), from_seconds(tally.mean)});
  };
  if (!steps_.is_workflow()) tell(spec_.recipe, state_.run_times);
  if (!flow_) return;
  for (const auto& [step, tally] : flow_->run_times()) {
    if (step < steps_remembered) tell(steps_.all()[step].spec.recipe, tally);
  }
}

void RequestAgent::resume(Context& context) {
  std::optional<JobSpec> spec = context.records().get<JobSpec>(job_tables::spec, {});
  if (!spec)
    throw Error(Fault::operation, "the store is damaged: a job has lost its description; restore a backup");
  spec_ = std::move(*spec);
  purse_.resume(context, state_.home != context.node());
  steps_.load(context.records());
  const bool has_moved = state_.home != context.node();
  files_.load(context.records());
  if (has_moved) state_.former_home = state_.home;
  if (has_moved || !state_.finished) files_.gather(context);
  if (has_moved) {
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
  if (steps_.is_workflow()) ask_for_predictions(context);
}

void RequestAgent::enlist(Context& context) {
  const Needs needs = steps_.is_workflow() ? needs_of(steps_.all().front(), spec_) : spec_.recipe.needs;
  context.notify(context.local(kinds::broker), bidder_.enlistment(context, needs));
  if (flow_) flow_->enlist_again();
  dispatcher_.tell_broker_everything();
  claims_.begin();
}

void RequestAgent::on(Context& context, const Address& from, const Struck& /*notice*/) {
  if (from.node == context.node() && !state_.finished) enlist(context);
}

void RequestAgent::on(Context& context, const Address& /*from*/, const Predictions& answer) {
  predictions_ = answer.predictions;
  // The bids of a workflow go by its longest step.
  state_.prior = std::ranges::max(predictions_, {}, &Prediction::best);
  context.save();
}

void RequestAgent::receive_while_held_back(Context& context, const Envelope& envelope) {
  if (revival_.receive(context, envelope)) {
    if (!revival_.holds_back()) take_up_grants(context);
    return;
  }
  if (enquiries_.receive(context, envelope) || files_.receive(context, envelope)) return;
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
  const bool handled = reports_.receive(context, envelope) || claims_.receive(context, envelope) ||
                       revival_.receive(context, envelope) || predecessors_.receive(context, envelope) ||
                       leases_.receive(context, envelope) || dispatcher_.receive(context, envelope) ||
                       enquiries_.receive(context, envelope) || relocation_.receive(context, envelope) ||
                       files_.receive(context, envelope) || (flow_ && flow_->receive(context, envelope)) ||
                       table_.receive(context, envelope) || bidder_.receive(context, envelope) ||
                       patron_.receive(context, envelope);
  if (!handled) {
    dispatch<Committed, Predictions, Struck, Cancel, Retry, Rebid, Forget, ListOutputs>(
        envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
  }
  acknowledge(context);
  // A durable agent can be frozen for its move between any two handlers, with records and state as they
  // stand.
  if (context.effects().save) {
    postings_.write(context);
    enquiries_.note_write();
  }
}

void RequestAgent::on(Context& context, const Address& from, const Committed& committed) {
  if (from.node != context.node()) return;
  is_stored_ = true;
  if (committed.departure) leases_.on_departed(context, *committed.departure);
  if (!committed.departure) enquiries_.on_committed(context);
}

void RequestAgent::on(Context& context, const Address& from, const ListOutputs& question) {
  context.notify(from, files_.list(context.records(), question));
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

std::string RequestAgent::objection_to_retry(const Retry& order) const {
  const auto is_alike = [](const JobSpec& one, const JobSpec& other) {
    return one.numbers == other.numbers && one.has_lines == other.has_lines &&
           one.directory == other.directory && one.recipe.inputs == other.recipe.inputs &&
           one.recipe.outputs == other.recipe.outputs && one.recipe.columns == other.recipe.columns;
  };
  const auto is_same_step = [&](const Step& one, const Step& other) {
    return is_alike(one.spec, other.spec) && one.needs == other.needs && one.keep == other.keep;
  };
  if (!is_alike(order.spec, spec_) || !std::ranges::equal(order.steps, steps_.all(), is_same_step)) {
    return "a retry cannot change which tasks and files there are; submit a new job";
  }
  const std::string objection = objection_to(order.spec);
  return objection.empty() && !order.steps.empty() ? objection_to(order.steps, order.spec) : objection;
}

void RequestAgent::on(Context& context, const Address& from, Retry order) {
  const std::string objection = objection_to_retry(order);
  if (!objection.empty()) return context.notify(from, Refusal{true, objection});
  // The new round reads the last one's results, so they must be on disk.
  if (!state_.finished || !enquiries_.committed_state(context).finished)
    return refuse_as_unfinished(context, from);
  if (context.disk_is_full())
    return context.notify(from, Refusal{false, "the disk at the job's home is full; make room"});
  if (state_.done < state_.total) {
    order.spec.recipe.needs.witness = spec_.recipe.needs.witness;
    order.spec.recipe.needs.account = spec_.account();
    if (order.spec.after != spec_.after) state_.predecessors_done = {};
    spec_ = std::move(order.spec);
    steps_.replace(context, std::move(order.steps));
    state_.name = spec_.name;
    context.put(job_tables::spec, {}, spec_);
    table_.load(context.records());
    table_.begin_new_round(context);
    bidder_.start_afresh(context);
    context.save();
    enlist(context);
    if (steps_.is_workflow()) ask_for_predictions(context);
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
  files_.release_on_workers(context);
  files_.release_at_home(context);
  context.notify(context.local(kinds::broker), Withdraw{});
  context.send(from, Agreed{});
  context.retire();
}

void RequestAgent::place_tasks(Context& context) {
  const bool may_grant = is_stored_ && files_.are_gathered() && predecessors_.are_done() &&
                         !state_.cancelled && !context.disk_is_full() && !table_.is_backed_up();
  if (steps_.is_workflow() && !flow_ && is_stored_ && !predictions_.empty() && state_.doom.empty()) {
    flow_ = std::make_unique<Flow>(
        context, Flow::Parts{state_, steps_, files_, table_, postings_, leases_, dispatcher_, bidder_},
        predictions_);
  }
  if (flow_) flow_->settle(context, may_grant);
  postings_.write(context);
  if (auto demand = dispatcher_.take_demand(may_grant)) {
    demand->aim = bidder_.aim(context.wall());
    context.notify(context.local(kinds::broker), *demand);
  }
}

void RequestAgent::work(Context& context) {
  leases_.inspect(context);
  if (const std::string doom = predecessors_.take_verdict(); !doom.empty() && !state_.cancelled)
    table_.fail_all(doom);
  predecessors_.settle(context);
  claims_.settle(context);
  table_.settle(context);
  place_tasks(context);
  const bool has_ended = state_.done + state_.failed == state_.total ||
                         (state_.cancelled && state_.exporting.empty() && !postings_.holds_tasks());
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
  postings_.dismiss_all(context);
  postings_.write(context);
  state_.finished = context.wall();
  state_.expectation.reset();
  purse_.close(context);
  context.save();
  context.notify(context.local(kinds::broker), Withdraw{});
  claims_.attend(context);
  testify(context);
  flow_.reset();
  predictions_.clear();
  if (state_.done < state_.total) return;
  files_.release_on_workers(context);
  if (state_.delivers || !steps_.stages_out()) files_.release_at_home(context);
}

void RequestAgent::settle(Context& context) {
  revival_.settle(context);
  if (!revival_.holds_back()) files_.settle(context);
  if (!state_.finished && !revival_.holds_back()) work(context);
  if (context.effects().save) enquiries_.note_write();
  enquiries_.settle(context);
  if (!revival_.holds_back()) relocation_.settle(context);
}

}  // namespace souk
