#include "agents/gateway/gateway.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agents/bank/standings.hpp"
#include "agents/resource/departure.hpp"
#include "platform/core/log.hpp"

namespace souk {
namespace {

constexpr Duration call_lifetime = 3 * pilot_call_interval;
constexpr Duration batch_survey_interval = 1min;
constexpr Duration least_survey_gap = 3s;
/// A pilot is not worth its start for less work than this on each core.
constexpr Duration least_work_for_pilot = 5s;
/// A pilot has run for a moment before its first task comes.
constexpr double share_left_at_first_task = 0.95;
constexpr Duration most_time_to_first_task = 10s;

}  // namespace

bool Gateway::receive(Context& context, const Envelope& envelope) {
  const auto on_call = [&](const WantPilots& want) {
    calls_[{envelope.from, want.token}] = {want, context.now() + call_lifetime};
  };
  const auto on_survey = [&](BatchSurveyed answer) {
    if (!answer.error.empty() && answer.error != survey_.error) log_warning("{}", answer.error);
    survey_ = std::move(answer);
    surveyed_at_ = context.now();
  };
  return pilots_.receive(context, envelope) || dispatch<WantPilots>(envelope, on_call) ||
         dispatch<BatchSurveyed>(envelope, on_survey);
}

void Gateway::follow(Context& context, const SetDrain& drain, bool is_stopping) {
  is_open_ = !drain.draining && !is_stopping;
  if (is_open_) return pilots_.end_recall();
  is_stopping ? pilots_.disband(context) : pilots_.recall(context, drain.now);
}

Labels Gateway::pilot_labels(const Roster& roster) const {
  Labels labels = pool_.labels;
  labels[gateway_label] = roster.own().name;
  return labels;
}

Summary Gateway::summary(const Roster& roster) const {
  return Summary::of_node({pool_.pilot.cpus, pool_.pilot.memory, pool_.pilot.gpus}, pilot_labels(roster));
}

BatchState Gateway::state(const Context& context) const {
  const Duration time = working_time(pool_.lifetime);
  BatchState state{.system = pool_.system,
                   .pilot = pool_.pilot,
                   .longest_task = std::max(from_seconds(share_left_at_first_task * in_seconds(time)),
                                            time - most_time_to_first_task),
                   .cores = survey_.cores,
                   .free_cores = survey_.free_cores,
                   .wait = survey_.wait.value_or(0s),
                   .limit = pool_.limit,
                   .error = survey_.error,
                   .floor = profile_.floor_price.value_or(0)};
  pilots_.describe(state, context.now());
  return state;
}

BatchState Gateway::state_for(const Context& context, const Needs& needs) const {
  const Roster& roster = context.roster();
  const Requirements& task = needs.requirements;
  const std::set<std::string> accounts =
      profile_.only_accounts.empty() ? std::set{roster.own().owner} : profile_.only_accounts;
  BatchState terms = state(context);
  terms.default_bid = default_bid_of(roster, needs.account, pool_.pilot.cpus);
  if (const std::string reason = misfit(task, pool_.pilot, pilot_labels(roster)); !reason.empty()) {
    terms.problem = fmt::format("{} of which each {}", about_pilots, reason);
  } else if (!accounts.contains(needs.account)) {
    terms.problem = fmt::format("{} only for {}", about_pilots, fmt::join(accounts, ", "));
  } else if (!needs.reservation.empty()) {
    terms.problem = "takes no reservations";
  }
  return terms;
}

/// Short tasks get only as many pilots as they would keep busy for as long as a pilot waits in the queue.
std::uint64_t Gateway::pilots_wanted(const Context& context) const {
  if (calls_.empty() || !is_open_) return 0;
  const double seconds = in_seconds(std::max(state(context).wait, least_work_for_pilot));
  double cores = 0;
  for (const auto& [caller, call] : calls_)
    cores += call.want.work ? std::min(call.want.cores, *call.want.work / seconds) : call.want.cores;
  const double pilots = std::ceil(cores / pool_.pilot.cpus - weight_rounding);
  return cores > 0 ? static_cast<std::uint64_t>(std::clamp<double>(pilots, 1, pool_.limit)) : 0;
}

void Gateway::keep_surveyed(Context& context) {
  if (surveyed_at_ == never) return;
  const Instant due =
      surveyed_at_ + (pilots_.turnover() == turnover_seen_ ? batch_survey_interval : least_survey_gap);
  if (context.now() < due) return context.wake_at(due);
  context.notify(context.local(kinds::batch), SurveyBatch{});
  surveyed_at_ = never;
  turnover_seen_ = pilots_.turnover();
}

void Gateway::settle(Context& context) {
  const Instant now = context.now();
  std::erase_if(calls_, [&](const auto& entry) { return entry.second.expires <= now; });
  const std::uint64_t wanted = pilots_wanted(context);
  if (wanted > 0) wanted_at_ = now;
  // A place in the queue is kept as long as an idle pilot is, since more work may come.
  if (wanted_at_ == never && pilots_.any()) wanted_at_ = now + call_lifetime;
  if (wanted_at_ <= now - pool_.idle_exit) pilots_.cancel_queued(context);
  pilots_.summon(context, wanted, pool_.limit);
  pilots_.settle(context);
  keep_surveyed(context);
}

}  // namespace souk
