#include "agents/request/homecoming.hpp"

#include "agents/job/limits.hpp"
#include "agents/protocol/node_protocol.hpp"

namespace souk {
namespace {

constexpr Duration retry_delay = 500ms;

/// An answer to a former home is forwarded, and must not pass for this one's.
std::uint64_t first_token(const Context& context) { return context.hops() * limits::tasks_in_job; }

}  // namespace

void Homecoming::add(TaskIndex task, ResultRecord record, Duration lease) {
  for (const Blob& blob : blobs_of(record.files)) ++awaited_[blob];
  pending_[task] = {std::move(record), lease};
  due_.emplace(Instant(), task);
}

void Homecoming::tell_maker(Context& context, const Pending& pending) {
  const NodeId maker = pending.record.result.node.value_or(context.node());
  if (told_.insert(maker).second) context.notify(address_at(maker, kinds::desk), StillFetching{});
}

void Homecoming::settle(Context& context) {
  if (!pending_.empty() && context.every(fetching_notice_interval, tell_at_)) {
    told_.clear();
    for (const auto& [task, pending] : pending_) tell_maker(context, pending);
  }
  while (!due_.empty() && due_.begin()->first <= context.now()) {
    const TaskIndex task = due_.extract(due_.begin()).mapped();
    const ResultRecord& record = pending_.at(task).record;
    tell_maker(context, pending_.at(task));
    Sourced wanted{blobs_of(record.files), {record.result.node.value_or(context.node())}};
    if (state_.former_home) wanted.holders.push_back(*state_.former_home);
    context.notify(
        context.local(kinds::content),
        Obtain{first_token(context) + task, state_.account, {std::move(wanted)}, Pin{context.self().agent}});
  }
  if (!due_.empty()) context.wake_at(due_.begin()->first);
}

Homecoming::Entry Homecoming::find(const Context& context, std::uint64_t token) {
  return pending_.find(token - first_token(context));
}

std::optional<Homecoming::Arrival> Homecoming::on(Context& context, const Obtained& answer) {
  const auto entry = find(context, answer.token);
  if (entry == pending_.end()) return std::nullopt;
  Pending& pending = entry->second;
  if (answer.supply.succeeded()) {
    if (!state_.delivers) return finish(context, entry, false);
    context.notify(context.local(kinds::content),
                   Deliver{answer.token, state_.account, pending.record.files, steps_.job().directory.path,
                           persona_of(context.roster(), state_.account)});
    return std::nullopt;
  }
  // A full disk here is waited out, as for any other result.
  const std::vector<Shortfall>& missing = answer.supply.missing;
  if (answer.supply.problem.empty()) pending.silent_since = std::min(pending.silent_since, context.now());
  const bool is_gone =
      std::ranges::any_of(missing, [](const Shortfall& shortfall) { return shortfall.silent.empty(); });
  const bool has_lapsed =
      !missing.empty() && context.now() - lease_and_margin(pending.lease) >= pending.silent_since;
  if (state_.cancelled || (answer.supply.problem.empty() && (is_gone || has_lapsed)))
    return finish(context, entry, true);
  due_.emplace(context.now() + retry_delay, entry->first);
  return std::nullopt;
}

std::optional<Homecoming::Arrival> Homecoming::on(Context& context, const Delivered& answer) {
  const auto entry = find(context, answer.token);
  if (entry == pending_.end()) return std::nullopt;
  entry->second.record.is_delivered = answer.problem.empty();
  if (!answer.problem.empty()) entry->second.record.result.fail_for_output(answer.problem);
  return finish(context, entry, false);
}

Homecoming::Arrival Homecoming::finish(Context& context, Entry entry, bool is_lost) {
  Arrival arrival{entry->first, std::move(entry->second.record), is_lost};
  pending_.erase(entry);
  ReleasePins release{context.self().agent, std::vector<Blob>()};
  for (const Blob& blob : blobs_of(arrival.record.files)) {
    if (--awaited_.at(blob) > 0) continue;
    awaited_.erase(blob);
    if (!files_.is_input(blob)) release.only->push_back(blob);
  }
  // In a workflow the same bytes may be another task's intermediate file, so its pins last to its end.
  if (is_lost || steps_.is_workflow() || release.only->empty()) return arrival;
  const NodeId maker = arrival.record.result.node.value_or(context.node());
  if (maker != context.node()) context.notify(address_at(maker, kinds::content), release);
  if (state_.delivers) context.notify(context.local(kinds::content), release);
  return arrival;
}

}  // namespace souk
