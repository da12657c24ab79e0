#include "agents/request/leases.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace souk {
namespace {

/// An agent that has no lease yet runs nothing, so it can be replaced soon.
constexpr Duration arrival_patience = 3s;
/// How long a parked agent waits for a place to move to, before its tasks are simply queued again.
constexpr Duration parking_time = 200ms;
constexpr Duration inspection_interval = 500ms;

/// Keeps the reports of all a job's agents to a few thousand a second.
Duration restraint_among(std::size_t agents) {
  return std::clamp<Duration>(static_cast<std::int64_t>(agents) * 500us - 25ms, 0s, 1s);
}

}  // namespace

void Leases::load(Context& context) {
  context.records().for_each<Posting>(job_tables::postings, [&](const Posting& stored) {
    const Duration wait = stored.parked ? 0s : lease_and_margin(stored.lease);
    roll_call(context, postings_.add({stored, context.now(), context.now() + wait}), true);
    inspect_at_ = context.now();
  });
}

bool Leases::receive(Context& context, const Envelope& envelope) {
  return dispatch<Renew, Undeliverable>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void Leases::on_departed(Context& context, Epoch epoch) {
  TrackedPosting* posting = postings_.find(epoch);
  if (posting == nullptr || posting->heard_at != never) return;
  posting->heard_at = context.now();
  if (!posting->parked) posting->lapse_at = context.now() + arrival_patience;
  inspect_at_ = std::min(inspect_at_, context.now() + inspection_interval);
  if (const auto renewal = std::exchange(posting->early_renewal, std::nullopt))
    on(context, address_of(context, *posting), *renewal);
}

void Leases::on_parked(const Context& context, TrackedPosting& posting) {
  if (std::exchange(posting.parked, true)) return;
  posting.lapse_at = context.now() + parking_time;
  inspect_at_ = std::min(inspect_at_, posting.lapse_at);
}

void Leases::on(Context& context, const Address& from, const Renew& renewal) {
  TrackedPosting* posting = postings_.find(from.agent.child);
  // An agent with more receipts than were given belongs to a future that a restored backup has undone.
  if (posting == nullptr || renewal.receipted > posting->reports) return context.send(from, Dismiss{});
  if (renewal.moves + 1 == posting->moves)
    return context.send(from, MoveTo{posting->node, posting->moves, posting->lease, posting->slots});
  if (renewal.moves != posting->moves || from.node != posting->node) return;
  // The agent travels while its grant is being written, and has no lease until that is done.
  if (posting->heard_at == never) {
    posting->early_renewal = renewal;
    return;
  }
  bidder_.note_rivals(*posting, renewal.rivalry);
  posting->roll = 0;
  posting->heard_at = context.now();
  if (!posting->parked) posting->lapse_at = context.now() + lease_and_margin(posting->lease);
  inspect_at_ = std::min(inspect_at_, context.now() + inspection_interval);
  if (posting->lapsed) context.tally("lapsed agent came back");
  if (posting->lapsed || postings_.available().contains(posting->epoch) ||
      posting->restless != renewal.restless)
    postings_.touch(*posting);
  posting->lapsed = false;
  posting->restless = renewal.restless;
  context.notify(from, Confirm{renewal.asked_at, renewal.moves, posting->tasks, posting->contested,
                               bidder_.terms_for(context, *posting), state_.cancelled,
                               restraint_among(postings_.all().size())});
}

/// Unless the agent is known to be gone, its scratch tasks may still be running.
void Leases::reclaim(Context& context, TrackedPosting& posting, bool is_gone) {
  RangeSet unstarted = std::exchange(posting.tasks, {});
  if (!posting.parked && !unstarted.empty()) {
    context.tally("lost agent replaced");
    state_.suspect_below = std::max(state_.suspect_below, unstarted.ranges().back().end);
  }
  posting.contested.insert(unstarted);
  if (is_gone || (!unstarted.empty() && steps_.spec_of(unstarted.lowest()).recipe.runs_in_place()))
    posting.contested = {};
  for (const auto& [task, started] : std::exchange(posting.running, {})) {
    unstarted.erase(task);
    const std::string how = fmt::format("node {} went down", context.roster().name_of(posting.node));
    if (table_.lose(context, task, posting.node, how)) continue;
    posting.contested.erase(task);
    postings_.end_contest(context, posting, task);
  }
  table_.give_back(unstarted);
  postings_.touch(posting);
  context.save();
  if (posting.parked) context.send(address_of(context, posting), Dismiss{});
}

void Leases::roll_call(Context& context, TrackedPosting& posting, bool wants_reports) {
  if (posting.roll == 0) posting.roll = context.random() | 1;
  context.notify(address_of(context, posting), RollCall{posting.roll, wants_reports});
}

void Leases::call_roll(Context& context) {
  for (const auto& [epoch, posting] : postings_.all())
    context.send(address_of(context, posting), RollCall{.wants_reports = context.disk_is_full()});
  inspect_at_ = context.now();
}

void Leases::on_restart_of(Context& context, NodeId node) {
  for (auto& [epoch, posting] : postings_.all()) {
    if (posting.node == node && posting.heard_at != never) roll_call(context, posting, false);
  }
}

/// A lease granted since the roll call voids its token, so a bounce that counts proves that nothing runs.
void Leases::on(Context& context, const Address& from, const Undeliverable& bounce) {
  TrackedPosting* posting = from.agent.kind == kinds::task ? postings_.find(from.agent.child) : nullptr;
  if (posting == nullptr || posting->roll == 0 || bounce.original != RollCall::type) return;
  if (unpack<RollCall>(bounce.body).token != posting->roll) return;
  context.tally("roll call bounced");
  reclaim(context, *posting, true);
}

void Leases::inspect(Context& context, TrackedPosting& posting) {
  const Instant now = context.now();
  if (posting.heard_at == never) return;
  const bool is_overdue = now > posting.heard_at + renewal_interval(posting.lease) + 1s;
  if (is_overdue || posting.roll != 0) roll_call(context, posting, false);
  if (now < posting.lapse_at) {
    inspect_at_ = std::min(inspect_at_, posting.lapse_at);
  } else if (posting.parked || state_.cancelled) {
    reclaim(context, posting, true);
  } else if (!posting.tasks.empty() && !(posting.lapsed && postings_.available().contains(posting.epoch))) {
    context.tally("lease lapsed");
    posting.lapsed = true;
    postings_.conduct_of(posting.node).went_silent = true;
    postings_.touch(posting);
  }
}

void Leases::inspect(Context& context) {
  const Instant now = context.now();
  if (now >= inspect_at_) {
    inspect_at_ = postings_.all().empty() ? never : now + inspection_interval;
    for (auto& [epoch, posting] : postings_.all()) inspect(context, posting);
  }
  context.wake_at(inspect_at_);
}

}  // namespace souk
