#include "agents/booking/engagement.hpp"

#include "agents/protocol/job_protocol.hpp"
#include "platform/codec/digest.hpp"

namespace souk {
namespace {

using reservation::Fate;
using reservation::Part;

constexpr Duration probe_interval = 400ms;
constexpr Duration longest_gap = 10s;
constexpr Duration patience_of_rescue = 300ms;
constexpr Duration backup_interval = 60s;
constexpr Duration repeat_after_success = 20ms;
constexpr Duration memory_of_jobs = 2 * attendance_interval + 1s;
/// A job that had moved before its home was removed attends again long before this.
constexpr Duration patience_with_lost_job = 1min;
/// The wall clock may be set while the agent sleeps.
constexpr Duration longest_sleep = 10s;
constexpr std::uint64_t booking_bit = std::uint64_t{1} << 62;
constexpr int dealing_bits = 24;

}  // namespace

AgentId tab_of_booking(NodeId origin, std::uint64_t number, std::uint64_t dealing) {
  return {kinds::booking, origin, booking_bit | number << dealing_bits | dealing};
}

std::uint64_t booking_of_tab(const AgentId& tab) { return (tab.serial & ~booking_bit) >> dealing_bits; }

std::uint64_t dealing_of_tab(const AgentId& tab) { return tab.serial % (std::uint64_t{1} << dealing_bits); }

/// A home that the booking has moved to may not see its directory, so another must vouch for that.
Needs Engagement::needs() const {
  Needs needs = record_.needs;
  if (record_.moves == 0) return needs;
  if (!jobs_.empty()) needs.witness = jobs_.begin()->first.node;
  for (const Part& part : record_.booking.parts()) {
    if (part.is_live() && part.is_agreed() && !part.is_in_breach()) needs.witness = part.share.seller.node;
  }
  return needs;
}

/// The teller writes the statements in the same batch as the booking.
void Engagement::state_dealings(Context& context) {
  const std::vector<reservation::Dealing> dealings = record_.booking.dealings();
  // From the clock as well, since a copy that was restored from a backup may have made statements meanwhile.
  record_.serial = std::max<std::uint64_t>(record_.serial + 1, context.wall().time_since_epoch().count());
  for (std::size_t index = 0; index < dealings.size(); ++index) {
    const reservation::Dealing& dealing = dealings[index];
    if (index < stated_.size() && stated_[index] == dealing) continue;
    context.notify(context.local(kinds::teller),
                   Statement{tab_of_booking(record_.origin, record_.number, index), dealing.account,
                             record_.serial, dealing.charges, dealing.hold});
    if (index > 0) continue;
    customers_serial_ = record_.serial;
    cover_.reset();
  }
  stated_ = dealings;
}

void Engagement::save(Context& context) {
  state_dealings(context);
  store(context);
}

void Engagement::store(Context& context) {
  const std::string& name = record_.booking.name();
  context.put(booking_tables::records, {digest(name)}, record_);
  unsaved_ = context.random();
  context.send(context.self(), BookingSaved{name, *unsaved_});
}

void Engagement::restate(Context& context) {
  stated_.clear();
  save(context);
}

void Engagement::on(Context& context, const Address& /*from*/, const BookingSaved& saved) {
  if (unsaved_ == saved.token) unsaved_.reset();
  tell_at_ = context.now();
  gap_ = {};
  if (is_saved()) tell_visitors(context);
}

void Engagement::on(Context& context, const Address& from, const CoresCommitted& answer) {
  unanswered_since_.erase(from.node);
  if (record_.booking.answer(answer.part, answer.stage, answer.objection)) save(context);
}

void Engagement::on(Context& context, const Address& from, const OfferCores& offer) {
  if (canvass_) canvass_->on(context, from.node, offer);
}

void Engagement::on(Context& /*context*/, const Address& /*from*/, const Cover& cover) {
  if (cover.job == tab_of_booking(record_.origin, record_.number, 0) && cover.serial >= customers_serial_)
    cover_ = cover;
}

Itinerary Engagement::itinerary() const {
  Itinerary answer{record_.booking.name(), !record_.booking.is_open()};
  for (const Part& part : record_.booking.parts()) {
    if (part.is_live()) answer.nodes.push_back(part.share.seller.node);
    if (!part.is_live() && part.fate == Fate::failed) answer.deserted.push_back(part.share.seller.node);
  }
  std::erase_if(answer.deserted, [&](NodeId node) { return std::ranges::count(answer.nodes, node) > 0; });
  return answer;
}

void Engagement::on(Context& context, const Address& from, const Attend& attendance) {
  if (attendance.has_ended) return on_end_of(context, from.agent);
  if (record_.tie && record_.tie->job.value_or(from).agent == from.agent) {
    job_heard_at_ = context.now();
    if (std::exchange(record_.tie->job, from) != from) store(context);
  }
  jobs_[from] = context.now() + memory_of_jobs;
  finished_core_hours_ = std::max(finished_core_hours_, attendance.finished_core_hours);
  if (is_saved()) context.notify(from, itinerary());
}

void Engagement::on_end_of(Context& context, const JobId& job) {
  if (!record_.tie || !record_.tie->job || record_.tie->job->agent != job || !record_.booking.is_open())
    return;
  context.tally("booking returned");
  record_.booking.cancel(context.wall(), reservation::Status::returned);
  save(context);
}

/// A job's last word may be lost, so one that has stopped attending is asked how it is.
void Engagement::watch_job(Context& context) {
  if (!record_.tie || !record_.tie->job || !record_.booking.is_open()) return;
  const Address job = *record_.tie->job;
  job_heard_at_ = std::min(job_heard_at_, context.now());
  const Duration silence = context.now() - job_heard_at_;
  if (silence < memory_of_jobs) return context.wake_at(job_heard_at_ + memory_of_jobs);
  if (silence > patience_with_lost_job && context.roster().is_removed(job.node))
    return on_end_of(context, job.agent);
  if (context.every(attendance_interval, ask_job_at_)) context.notify(job, AskStatus{});
}

WallTime Engagement::last_call_for_job() const {
  return std::min(record_.tie->submit_by, record_.booking.slot().end);
}

bool Engagement::advance(Context& context) {
  reservation::Booking& booking = record_.booking;
  // Jobs get time to be heard from after the home's own restart.
  awake_since_ = std::min(awake_since_, context.now());
  const bool may_be_attended = jobs_.empty() && context.now() < awake_since_ + memory_of_jobs;
  if (may_be_attended) context.wake_at(awake_since_ + memory_of_jobs);
  if (may_be_attended && booking.status() != reservation::Status::claimed) return false;
  if (!record_.awaits_its_job()) return booking.advance(context.wall(), !jobs_.empty());
  if (!booking.is_open() || booking.has_proposal() || context.wall() < last_call_for_job()) return false;
  context.tally("booking undone for want of its job");
  booking.annul(reservation::Status::refused);
  return true;
}

void Engagement::pass_on(Context& context, const Query& query) const {
  if (!record_.booking.is_open()) return context.notify(query.buyer, Unbooked{query.token});
  for (const Part& part : record_.booking.parts()) {
    if (part.hold.stage == reservation::Stage::claimed)
      context.notify(address_at(part.share.seller.node, kinds::resource), query);
  }
}

void Engagement::on(Context& context, const Address& /*from*/, const Query& query) {
  queries_[{query.buyer, query.token}] = {query, context.now() + query_lifetime};
  if (is_saved()) pass_on(context, query);
}

void Engagement::tell_visitors(Context& context) {
  for (const auto& [job, until] : jobs_) context.notify(job, itinerary());
  for (const auto& [key, entry] : queries_) pass_on(context, entry.first);
}

void Engagement::on_restart_of(const Context& context, NodeId node) {
  if (unanswered_since_.contains(node)) tell_at_ = context.now();
}

bool Engagement::suspect_the_silent(Context& context) {
  reservation::Booking& booking = record_.booking;
  const bool is_watched = booking.is_watched(context.wall()) && !booking.has_proposal();
  bool has_changed = false;
  for (std::uint32_t number = 0; number < booking.parts().size(); ++number) {
    const Part& part = booking.parts()[number];
    const NodeId node = part.share.seller.node;
    if (!part.is_live() && context.roster().is_removed(node))
      has_changed |= booking.answer(number, part.hold.stage, Fate::none);
    const auto asked = unanswered_since_.find(node);
    if (!is_watched || !part.is_live() || asked == unanswered_since_.end()) continue;
    if (context.now() < asked->second + reservation::suspicion_time) continue;
    silent_.insert(node);
    if (!booking.suspect(node)) continue;
    context.tally("booked node suspected");
    has_changed = true;
  }
  return has_changed;
}

bool Engagement::mend(Context& context) {
  reservation::Booking& booking = record_.booking;
  const WallTime wall = context.wall();
  const bool needs_rescue = booking.lacks_cores();
  if (!canvass_) {
    if (!needs_rescue && !booking.lacks_backup(wall, finished_core_hours_)) return false;
    Instant& due = needs_rescue ? rescue_at_ : back_up_at_;
    if (context.now() < due) return context.wake_at(due), false;
    due = context.now() + (needs_rescue ? probe_interval : backup_interval);
    const reservation::Slot rest = booking.slot().rest_from(wall);
    canvass_.emplace(context, RequestCores{0, needs(), rest, rest.end}, silent_, patience_of_rescue);
  }
  if (!canvass_->settle(context)) return false;
  const reservation::Pools pools = canvass_->pools();
  canvass_.reset();
  const bool has_found =
      needs_rescue ? booking.take_over(pools, wall) : booking.back_up(pools, wall, finished_core_hours_);
  if (has_found) {
    context.tally(needs_rescue ? "booking taken over" : "backup booked");
    (needs_rescue ? rescue_at_ : back_up_at_) = context.now() + repeat_after_success;
  }
  context.wake_at(context.now() + repeat_after_success);
  return has_found;
}

void Engagement::tell_nodes(Context& context) {
  const reservation::Booking& booking = record_.booking;
  const bool is_watched = booking.is_watched(context.wall());
  if (is_watched) tell_at_ = std::min(tell_at_, context.now() + probe_interval);
  if (context.now() >= tell_at_) {
    tell_at_ = never;
    gap_ = is_watched ? probe_interval : std::clamp(2 * gap_, probe_interval, longest_gap);
    for (std::uint32_t number = 0; number < booking.parts().size(); ++number) {
      const Part& part = booking.parts()[number];
      if (part.is_agreed() && !(part.is_live() && is_watched)) continue;
      const NodeId node = part.share.seller.node;
      CommitCores order{booking.commitment(number), part.is_agreed()};
      order.commitment.home = context.node();
      order.commitment.moves = record_.moves;
      context.notify(address_at(node, kinds::resource), order);
      unanswered_since_.try_emplace(node, context.now());
      tell_at_ = context.now() + gap_;
    }
  }
  context.wake_at(tell_at_);
}

void Engagement::settle(Context& context) {
  const Instant now = context.now();
  std::erase_if(jobs_, [&](const auto& entry) { return entry.second < now; });
  std::erase_if(queries_, [&](const auto& entry) { return entry.second.second < now; });
  reservation::Booking& booking = record_.booking;
  const WallTime wall = context.wall();
  bool has_changed = suspect_the_silent(context);
  has_changed |= advance(context);
  has_changed |= mend(context);
  if (has_changed) save(context);
  watch_job(context);
  if (is_saved()) tell_nodes(context);
  const WallTime next = record_.awaits_its_job() ? last_call_for_job() : booking.next_turn(wall);
  if (booking.is_open()) context.wake_at(now + std::clamp<Duration>(next - wall, 10ms, longest_sleep));
}

}  // namespace souk
