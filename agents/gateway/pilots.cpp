#include "agents/gateway/pilots.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/protocol/kinds.hpp"
#include "platform/core/log.hpp"
#include "platform/membership/membership_protocol.hpp"
#include "platform/net/invitation.hpp"

namespace souk {
namespace {

constexpr Table pilot_table{first_agent_table + 12};
constexpr Table pilot_count_table{first_agent_table + 13};

constexpr Duration first_back_off = 2s;
constexpr Duration longest_back_off = 10min;
/// The batch system is asked often just after a change, and then less and less.
constexpr Duration least_tending_gap = 1s;
constexpr Duration most_tending_gap = 30s;
/// After a pilot's first task, calls for pilots take this long to show that it is there.
constexpr Duration time_to_show = pilot_call_interval + 500ms;
constexpr Duration time_to_show_error = 1h;
constexpr Duration time_to_exit = 30s;
constexpr Duration patience_of_stopping_gateway = 30s;

}  // namespace

void Pilots::start(Context& context) {
  // The roster remembers pilots that a restored backup does not.
  const Roster& roster = context.roster();
  next_number_ = std::max(context.records().get<std::uint64_t>(pilot_count_table, {}).value_or(1),
                          roster.own().pilots_forgotten);
  for (const auto& [node, member] : roster.members()) {
    if (member.pilot && member.pilot->gateway == context.node())
      next_number_ = std::max(next_number_, member.pilot->number + 1);
  }
  context.records().for_each<std::uint64_t>(pilot_table, [&](std::uint64_t number) {
    pilots_[number] = {.stage = Stage::queued, .since = context.now(), .is_inherited = true};
  });
  changed_at_ = context.now();
  members_changed_ = has_strays_ = next_number_ > 1;
}

bool Pilots::receive(Context& context, const Envelope& envelope) {
  return dispatch<PilotSubmitted, PilotsTended, PilotNews>(envelope, [&](const auto& message) {
    follow_roster(context);
    on(context, envelope.from, message);
  });
}

void Pilots::set_stage(Context& context, Pilot& pilot, Stage stage) {
  pilot.stage = stage;
  pilot.since = changed_at_ = context.now();
  members_changed_ |= stage == Stage::left;
  turnover_ += stage == Stage::joined ? 1 : 0;
}

void Pilots::drop_if(Context& context, const std::function<bool(std::uint64_t, const Pilot&)>& is_dropped) {
  std::erase_if(pilots_, [&](const auto& entry) {
    if (!is_dropped(entry.first, entry.second)) return false;
    context.erase(pilot_table, {entry.first});
    ++turnover_;
    return members_changed_ = has_strays_ = true;
  });
}

void Pilots::fail(const Context& context, std::string error) {
  error_ = std::move(error);
  log_warning("{}", error_);
  // Pilots that were submitted together fail together, which is one failure.
  if (context.now() < retry_at_) return;
  retry_at_ = context.now() + std::min(first_back_off * (1 << std::min(failures_++, 16U)), longest_back_off);
}

void Pilots::follow_roster(Context& context) {
  const Roster& roster = context.roster();
  if (std::exchange(roster_seen_, roster.digest()) == roster.digest()) return;
  for (const auto& [node, member] : roster.members()) {
    if (!member.pilot || member.pilot->gateway != context.node()) continue;
    const auto found = pilots_.find(member.pilot->number);
    members_changed_ |= found == pilots_.end() && !member.removed;
    if (found == pilots_.end()) continue;
    Pilot& pilot = found->second;
    if (pilot.stage < Stage::joined) {
      const Duration waited = context.now() - pilot.since;
      if (!pilot.is_inherited) usual_wait_ = (usual_wait_.value_or(waited) + waited) / 2;
      // What it told an earlier run of the node is lost.
      if (pilot.is_inherited) pilot.worked_at = context.now();
      pilot.node = node;
      set_stage(context, pilot, Stage::joined);
    }
    if (pilot.stage == Stage::joined && (member.removed || member.away))
      set_stage(context, pilot, Stage::left);
  }
}

void Pilots::on(Context& context, const Address& /*from*/, const PilotSubmitted& answer) {
  const auto pilot = pilots_.find(answer.number);
  if (pilot == pilots_.end() || pilot->second.stage != Stage::submitting) return;
  if (answer.error.empty()) return set_stage(context, pilot->second, Stage::queued);
  fail(context, "cannot submit a pilot: " + answer.error);
  // A command that timed out may have queued it all the same.
  drop_if(context, [&](std::uint64_t number, const Pilot& /*any*/) { return number == answer.number; });
}

void Pilots::on(Context& context, const Address& from, const PilotNews& news) {
  const Member* member = context.roster().find(from.node);
  const auto found = member != nullptr && member->pilot ? pilots_.find(member->pilot->number) : pilots_.end();
  if (found == pilots_.end() || found->second.node != from.node) return;
  Pilot& pilot = found->second;
  if (news.has_worked && pilot.worked_at == never) {
    pilot.worked_at = context.now();
    failures_ = 0;
    retry_at_ = {};
    error_.clear();
  }
  if (!news.has_left) return;
  if (!news.has_worked && is_wanted_ && !recall_) {
    fail(context, fmt::format("pilot {} left without running a task{}{}", found->first,
                              news.problem.empty() ? "" : ", since it ", news.problem));
  }
  set_stage(context, pilot, Stage::left);
}

void Pilots::judge(Context& context, std::uint64_t number, const BatchJob& job, Instant asked_at) {
  const auto found = pilots_.find(number);
  if (found == pilots_.end()) return;
  const Pilot& pilot = found->second;
  // One that has been queued again cannot join again, since its invitation is spent.
  const bool is_requeued =
      job.stage == BatchStage::queued && pilot.stage >= Stage::joined && pilot.since < asked_at;
  if (job.stage == BatchStage::queued && pilot.stage == Stage::queued) delay_ = job.remark;
  if (job.stage != BatchStage::ended && !is_requeued) return;
  if (pilot.stage != Stage::left && !pilot.is_inherited && !recall_) {
    fail(context,
         fmt::format("pilot {} {}: {}", number, pilot.stage == Stage::joined ? "died" : "did not join",
                     is_requeued ? "the batch system evicted it" : job.remark));
  }
  drop_if(context, [&](std::uint64_t other, const Pilot& /*any*/) { return other == number; });
}

void Pilots::on(Context& context, const Address& /*from*/, const PilotsTended& answer) {
  const Instant asked_at = std::exchange(tending_, std::nullopt).value_or(context.now());
  tended_at_ = context.now();
  if (std::exchange(listing_error_, answer.error) != answer.error && !answer.error.empty())
    log_warning("cannot tend the pilots: {}", answer.error);
  // A stopping node does not wait for the batch system. The pilots that it leaves can no longer join.
  has_strays_ |= !answer.error.empty() && disbanded_at_ == never;
  delay_.clear();
  for (const auto& [number, job] : answer.jobs) judge(context, number, job, asked_at);
  if (answer.error.empty() || disbanded_at_ == never) return;
  drop_if(context, [](std::uint64_t /*any*/, const Pilot& pilot) { return pilot.stage == Stage::left; });
}

void Pilots::summon(Context& context, std::uint64_t wanted, std::uint32_t limit) {
  is_wanted_ = wanted > 0;
  follow_roster(context);
  const Instant now = context.now();
  std::uint64_t coming = 0;
  for (const auto& [number, pilot] : pilots_) {
    if (pilot.stage == Stage::submitting) return;
    coming += pilot.stage != Stage::left && pilot.worked_at > now - time_to_show ? 1 : 0;
  }
  if (coming >= (failures_ > 0 ? std::min<std::uint64_t>(wanted, 1) : wanted)) return;
  // Strays count against the limit until they are cancelled.
  if (pilots_.size() >= limit || has_strays_ || context.disk_is_full()) return;
  now < retry_at_ ? context.wake_at(retry_at_) : submit(context);
}

/// The pilot and its invitation are on disk before the batch system hears of it.
void Pilots::submit(Context& context) {
  const std::uint64_t number = next_number_++;
  pilots_[number] = {.since = context.now()};
  context.put(pilot_count_table, {}, next_number_);
  context.put(pilot_table, {number}, number);
  const KeyPair keys = generate_key_pair();
  const Member& own = context.roster().own();
  context.send(context.local(kinds::membership), InvitePilot{keys.public_key, number});
  context.send(context.local(kinds::batch),
               SubmitPilot{number, format_invitation({own.contact, keys.secret_key, own.owner})});
}

void Pilots::cancel_queued(Context& context) {
  follow_roster(context);
  drop_if(context, [](std::uint64_t /*any*/, const Pilot& pilot) { return pilot.stage < Stage::joined; });
}

void Pilots::recall(Context& context, bool now) {
  recall_ = Leave{now};
  changed_at_ = context.now();
  tended_at_ = {};
  cancel_queued(context);
}

void Pilots::disband(Context& context) {
  disbanded_at_ = std::min(disbanded_at_, context.now());
  recall(context, true);
}

void Pilots::tend(Context& context) {
  TendPilots order;
  for (const auto& [number, pilot] : pilots_) {
    order.kept.insert(number);
    if (recall_ && pilot.stage == Stage::joined)
      context.send(address_at(pilot.node, kinds::resource), *recall_);
  }
  context.send(context.local(kinds::batch), order);
  tending_ = context.now();
  has_strays_ = false;
}

void Pilots::keep_members(Context& context) {
  KeepPilots order{.next_number = next_number_};
  for (const auto& [number, pilot] : pilots_) {
    if (pilot.stage != Stage::left) order.kept.insert(number);
  }
  context.send(context.local(kinds::membership), order);
}

void Pilots::settle(Context& context) {
  follow_roster(context);
  const Instant now = context.now();
  drop_if(context, [&](std::uint64_t /*any*/, const Pilot& pilot) {
    return (pilot.stage == Stage::left && pilot.since <= now - time_to_exit) ||
           disbanded_at_ <= now - patience_of_stopping_gateway;
  });
  if (std::exchange(members_changed_, false)) keep_members(context);
  if (tending_ || !any()) return;
  const Duration gap = disbanded_at_ != never
                           ? least_tending_gap / 4
                           : std::clamp((tended_at_ - changed_at_) / 4, least_tending_gap, most_tending_gap);
  const Instant due = has_strays_ && listing_error_.empty() ? now : tended_at_ + gap;
  now < due ? context.wake_at(due) : tend(context);
}

void Pilots::describe(BatchState& state, Instant now) const {
  state.wait = std::max(state.wait, usual_wait_.value_or(0s));
  for (const auto& [number, pilot] : pilots_) {
    state.running += pilot.stage == Stage::joined ? 1 : 0;
    if (pilot.stage >= Stage::joined) continue;
    ++state.queued;
    state.wait = std::max(state.wait, now - pilot.since);
  }
  if (state.queued > 0) state.delay = delay_;
  if (!listing_error_.empty()) state.error = listing_error_;
  if (!error_.empty() && now < retry_at_ + time_to_show_error) state.error = error_;
  state.retry_in = std::max(retry_at_, now) - now;
}

}  // namespace souk
