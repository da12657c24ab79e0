#include "agents/request/booking_claims.hpp"

#include "agents/booking/names.hpp"
#include "agents/protocol/booking_protocol.hpp"

namespace souk {
namespace {

constexpr std::uint64_t copying_token = moving_token + 1;
constexpr Duration copy_interval = 10s;
/// In case the word was lost, or the node has restarted.
constexpr Duration recopy_interval = 10min;
/// So that the question fits a packet. The rest is fetched when the tasks start.
constexpr std::size_t most_blobs = 50'000;

}  // namespace

void BookingClaims::begin() {
  visits_.clear();
  attend_at_ = {};
  if (!steps_.is_workflow()) visits_[steps_.job().recipe.needs.reservation];
  for (const Step& step : steps_.all()) {
    const std::string& name = step.spec.recipe.needs.reservation;
    if (!name.empty()) visits_[name].sources.insert(step.sources);
  }
  visits_.erase("");
}

bool BookingClaims::receive(Context& context, const Envelope& envelope) {
  if (envelope.holds<Obtained>()) return unpack<Obtained>(envelope.body).token == copying_token;
  return dispatch<Itinerary>(envelope, [&](const Itinerary& itinerary) { on(context, itinerary); });
}

std::vector<Sourced> BookingClaims::inputs_of(const Context& context, const Visit& visit) const {
  std::map<NodeId, std::vector<Blob>> by_holder;
  std::size_t room = most_blobs;
  const auto add = [&](NodeId holder, const Manifest& files) {
    for (const Blob& blob : blobs_of(files)) {
      if (room == 0) return;
      by_holder[holder].push_back(blob);
      --room;
    }
  };
  add(context.node(), files_.inputs());
  visit.sources.for_each([&](std::uint64_t step) {
    const Range tasks = steps_.all()[step].tasks();
    for (TaskIndex task = tasks.begin; task < tasks.end && room > 0; ++task) {
      const auto record = context.records().get<ResultRecord>(job_tables::results, {task});
      if (record && record->result.node) add(*record->result.node, record->intermediates);
    }
  });
  std::vector<Sourced> inputs;
  inputs.reserve(by_holder.size());
  for (auto& [holder, blobs] : by_holder) inputs.push_back({std::move(blobs), {holder}});
  return inputs;
}

void BookingClaims::on(Context& context, const Itinerary& itinerary) {
  const auto found = visits_.find(itinerary.booking);
  if (found == visits_.end() || state_.finished) return;
  if (itinerary.is_over) return void(visits_.erase(found));
  const Instant now = context.now();
  // A task in place may still be running there, so it has to wait for its lease to end.
  for (auto& [epoch, posting] : postings_.all()) {
    if (posting.tasks.empty() || std::ranges::count(itinerary.deserted, posting.node) == 0) continue;
    const Recipe& recipe = steps_.spec_of(posting.tasks.lowest()).recipe;
    if (recipe.needs.reservation == itinerary.booking && !recipe.runs_in_place() &&
        posting.heard_at != never && now >= posting.heard_at + reservation::suspicion_time)
      posting.lapse_at = std::min(posting.lapse_at, now);
  }
  Visit& visit = found->second;
  const std::uint64_t done = visit.sources.empty() ? 0 : state_.done;
  for (const NodeId node : itinerary.nodes) {
    const auto [copied, is_new] = visit.copied.try_emplace(node);
    const auto [done_then, then] = copied->second;
    if (!is_new && now < then + (done == done_then ? recopy_interval : copy_interval)) continue;
    copied->second = {done, now};
    std::vector<Sourced> inputs = inputs_of(context, visit);
    if (inputs.empty() || node == context.node()) continue;
    context.tally("inputs copied for a booking");
    files_.note_holder(node);
    context.notify(address_at(node, kinds::content), Obtain{copying_token, state_.account, std::move(inputs),
                                                            Pin{context.self().agent, output_pin_lifetime}});
  }
}

void BookingClaims::settle(Context& context) {
  if (visits_.empty() || state_.cancelled || !context.every(attendance_interval, attend_at_)) return;
  attend(context);
}

void BookingClaims::attend(Context& context) const {
  // Only in a workflow does finished work hang on what is still to come.
  const double finished =
      steps_.is_workflow() ? static_cast<double>(state_.run_times.count) * state_.run_times.mean / 3600 : 0;
  for (const auto& [name, visit] : visits_) {
    const Attend attendance{name, state_.account, finished, state_.finished.has_value()};
    for (const Address& home : homes_of_booking(context.roster(), name))
      attendance.has_ended ? context.send(home, attendance) : context.notify(home, attendance);
  }
}

}  // namespace souk
