#include "agents/desk/evacuation.hpp"

#include <algorithm>

#include "agents/bank/standings.hpp"
#include "agents/booking/booking_record.hpp"
#include "agents/desk/job_register.hpp"

namespace souk {
namespace {

constexpr Duration census_interval = 2s;
constexpr Duration round_interval = 50ms;
constexpr std::size_t max_candidates = 16;
constexpr std::size_t moves_at_once = 256;

}  // namespace

void Evacuation::receive(Context& context, const Envelope& envelope) {
  dispatch<SetDrain, Census, AgentList, CannotMove, StillFetching>(
      envelope, [&](const auto& message) { on(context, envelope.from, message); });
}

void Evacuation::on(Context& /*context*/, const Address& /*from*/, const SetDrain& order) {
  const Instant needed_until = needed_until_;
  *this = {};
  needed_until_ = needed_until;
  draining_ = order.draining;
}

void Evacuation::on(Context& context, const Address& /*from*/, const StillFetching& /*notice*/) {
  needed_until_ = context.now() + 4 * fetching_notice_interval;
  if (!draining_ || round_at_ != never) return;
  context.notify(context.local(kinds::resource), HomesLeft{0, true});
  round_at_ = context.now();
}

void Evacuation::note_new_job(Context& context) {
  if (!draining_) return;
  context.notify(context.local(kinds::resource), HomesLeft{1, true});
  round_at_ = context.now();
}

void Evacuation::on(Context& context, const Address& /*from*/, const Census& census) {
  for (const Census::Entry& entry : census.nodes) states_[entry.node] = entry.report.state;
  std::vector<Census::Entry> nodes = census.nodes;
  std::erase_if(nodes, [&](const auto& entry) {
    return entry.node == context.node() || entry.report.state != NodeState::up || entry.member.is_transient;
  });
  std::stable_partition(nodes.begin(), nodes.end(),
                        [](const auto& entry) { return !entry.member.contact.endpoints.empty(); });
  std::vector<NodeId> candidates;
  for (std::size_t index = 0; index < std::min(nodes.size(), max_candidates); ++index)
    candidates.push_back(nodes[index].node);
  if (candidates != candidates_) stuck_.clear();
  candidates_ = std::move(candidates);
  round_at_ = context.now();
}

void Evacuation::on(Context& /*context*/, const Address& from, const CannotMove& /*refusal*/) {
  stuck_.insert(from.agent);
}

/// They go to the bank's node, so if that one drains too they wait until the bank has left it.
void Evacuation::move_bookings(Context& context, HomesLeft& left) const {
  std::vector<BookingRecord> bookings = stored_bookings(context.records().store(), context.node());
  std::erase_if(bookings, [](const BookingRecord& record) { return !record.depends_on_home(); });
  left.bookings =
      std::ranges::count_if(bookings, [](const BookingRecord& record) { return record.booking.is_open(); });
  const auto seat = states_.find(address_of_bank(context.roster()).node);
  if (bookings.empty() || candidates_->empty() || seat == states_.end() || seat->second == NodeState::lost ||
      context.roster().is_removed(seat->first)) {
    return;
  }
  left.moving = true;
  if (seat->second == NodeState::up) context.notify(context.local(kinds::booking), MoveHome{{seat->first}});
}

void Evacuation::on(Context& context, const Address& /*from*/, const AgentList& list) {
  if (!draining_ || !candidates_) return;
  const std::vector<JobId> jobs = jobs_at_home(context.records().store());
  std::size_t asked = 0;
  for (auto job = jobs.begin(); job != jobs.end() && asked < moves_at_once && !candidates_->empty(); ++job) {
    if (stuck_.contains(*job)) continue;
    context.notify({context.node(), *job}, MoveHome{*candidates_});
    ++asked;
  }
  const AgentId bank = address_of_bank(context.roster()).agent;
  if (!candidates_->empty() && Records(context.records().store(), bank).packed_agent()) {
    context.notify({context.node(), bank}, MoveHome{*candidates_});
    ++asked;
  }
  HomesLeft left{jobs.size(), asked > 0 || list.handing_over || context.now() < needed_until_};
  move_bookings(context, left);
  context.notify(context.local(kinds::resource), left);
  // Each round reads every job's state, so with very many the rounds are further apart.
  if (left.moving) round_at_ = context.now() + round_interval + 10us * static_cast<std::int64_t>(jobs.size());
}

void Evacuation::settle(Context& context) {
  if (!draining_) return;
  if (context.every(census_interval, census_at_)) context.notify(context.local(kinds::census), TakeCensus{});
  if (context.now() < round_at_) return context.wake_at(round_at_);
  round_at_ = never;
  // As mail, so that the answer comes when every job accepted so far is in the store.
  context.send(context.local(kinds::container), ListAgents{context.self().agent});
}

}  // namespace souk
