#include "agents/request/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/request/line_pages.hpp"

namespace souk {
namespace {

/// An agent that has no lease yet runs nothing, so it can be replaced soon.
constexpr Duration arrival_patience = 3s;
/// How long a parked agent waits for a place to move to, before its tasks are simply queued again.
constexpr Duration parking_time = 200ms;
constexpr Duration inspection_interval = 500ms;
constexpr std::uint64_t max_line_bytes_in_grant = 4 << 20;
constexpr std::size_t checkpoint_page = 1 << 20;

void set_membership(std::set<Epoch>& set, Epoch epoch, bool is_member) {
  if (is_member) {
    set.insert(epoch);
  } else {
    set.erase(epoch);
  }
}

}  // namespace

void Dispatcher::load(Context& context) {
  context.records().for_each<Posting>(job_tables::postings, [&](const Posting& stored) {
    Tracked& posting =
        postings_[stored.epoch] = {stored, context.now(), context.now() + lease_and_margin(stored.lease)};
    if (posting.parked) posting.lapse_at = context.now();
    roll_call(context, posting, true);
    inspect_at_ = context.now();
  });
}

bool Dispatcher::receive(Context& context, const Envelope& envelope) {
  return dispatch<Report, Renew, Place, Rebalance, FetchCheckpoint, Undeliverable>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

Dispatcher::Tracked* Dispatcher::find(Epoch epoch) {
  const auto found = postings_.find(epoch);
  return found == postings_.end() ? nullptr : &found->second;
}

Address Dispatcher::address_of(const Context& context, const Posting& posting) {
  return {posting.node, task_agent_id(context.self().agent, posting.epoch)};
}

void Dispatcher::touch(const Tracked& posting) { unsaved_.insert(posting.epoch); }

void Dispatcher::on(Context& context, const Address& from, const Place& place) {
  if (from.node != context.node() || state_.finished) return context.notify(from, Withdraw{});
  told_queued_.reset();
  if (place.tasks == 0 || state_.cancelled) return;
  for (const Epoch epoch : available_) {
    Tracked& posting = postings_.at(epoch);
    if (posting.tasks.empty() || !posting.is_available(context.now())) continue;
    if (posting.parked && posting.node != place.node) return move(context, posting, place);
    reclaim(context, posting, posting.parked);
  }
  grant(context, place);
}

void Dispatcher::grant(Context& context, const Place& place) {
  const RangeSet tasks =
      table_.take(std::min(place.tasks, max_line_bytes_in_grant / (state_.longest_line + 1)));
  if (tasks.empty()) return;
  const Epoch epoch = state_.next_epoch++;
  const Tracked& posting = postings_[epoch] = {
      {.epoch = epoch, .node = place.node, .slots = place.slots, .lease = place.lease, .tasks = tasks},
      never};
  touch(posting);
  context.save();
  context.launch(address_of(context, posting),
                 archive(Grant{.home = context.node(),
                               .recipe = spec_.recipe,
                               .tasks = tasks,
                               .numbers = spec_.numbers.covering(tasks),
                               .lines = spec_.has_lines ? read_lines(context.records(), tasks)
                                                        : decltype(Grant::lines)(),
                               .pasts = table_.pasts_of(tasks),
                               .lease = place.lease,
                               .under_suspicion = tasks.lowest() < state_.suspect_below}));
  context.send(context.self(), Committed{epoch});
}

/// The new node is on disk before the agent hears of it, so a grant is only ever confirmed for one node.
void Dispatcher::move(Context& context, Tracked& posting, const Place& place) {
  context.send(address_of(context, posting), MoveTo{place.node, ++posting.moves});
  posting.node = place.node;
  posting.slots = place.slots;
  posting.parked = posting.lapsed = posting.has_reported = posting.restless = false;
  posting.heard_at = posting.lapse_at = never;
  posting.roll = 0;
  touch(posting);
  context.save();
  context.send(context.self(), Committed{posting.epoch});
}

void Dispatcher::on_departed(Context& context, Epoch epoch) {
  Tracked* posting = find(epoch);
  if (posting == nullptr || posting->heard_at != never) return;
  posting->heard_at = context.now();
  posting->lapse_at = context.now() + arrival_patience;
  inspect_at_ = std::min(inspect_at_, context.now() + inspection_interval);
}

void Dispatcher::on(Context& context, const Address& /*from*/, const Rebalance& order) {
  if (const Tracked* posting = find(order.epoch)) {
    context.notify(address_of(context, *posting), Recall{order.tasks, order.vacate});
  }
}

/// The job's bid is spread over its nodes by the tasks that each can run at once.
std::optional<Rate> Dispatcher::bid_on(NodeId node) const {
  if (!spec_.bid) return std::nullopt;
  std::map<NodeId, std::uint64_t> slots;
  std::uint64_t all = 0;
  for (const auto& [epoch, posting] : postings_) {
    if (posting.lapsed) continue;
    std::uint64_t& here = slots[posting.node];
    const std::uint64_t more =
        std::min(posting.tasks.size(), posting.slots - std::min<std::uint64_t>(here, posting.slots));
    here += more;
    all += more;
  }
  return Rate::of_credits(spec_.bid->credits() * static_cast<double>(slots[node]) /
                          std::max(1.0, static_cast<double>(all)));
}

void Dispatcher::on(Context& context, const Address& from, const Renew& renewal) {
  Tracked* posting = find(from.agent.child);
  // An agent with more receipts than were given belongs to a future that a restored backup has undone.
  if (posting == nullptr || renewal.receipted > posting->reports) return context.send(from, Dismiss{});
  if (renewal.moves + 1 == posting->moves) return context.send(from, MoveTo{posting->node, posting->moves});
  if (renewal.moves != posting->moves || from.node != posting->node) return;
  posting->roll = 0;
  posting->heard_at = context.now();
  if (!posting->parked) posting->lapse_at = context.now() + lease_and_margin(posting->lease);
  inspect_at_ = std::min(inspect_at_, context.now() + inspection_interval);
  if (posting->lapsed) context.tally("lapsed agent came back");
  if (posting->lapsed || available_.contains(posting->epoch) || posting->restless != renewal.restless)
    touch(*posting);
  posting->lapsed = false;
  posting->restless = renewal.restless;
  context.notify(from, Confirm{renewal.asked_at, renewal.moves, posting->tasks, posting->contested,
                               bid_on(posting->node), state_.cancelled});
}

void Dispatcher::on(Context& context, const Address& from, Report report) {
  Tracked* posting = find(from.agent.child);
  if (posting == nullptr) return context.send(from, Dismiss{});
  if (report.number < posting->reports) return context.send(from, Receipt{posting->reports});
  if (report.number > posting->reports) return;
  // The sender keeps the report, and sends it again until there is room. A cancel cannot wait for that.
  if (context.disk_is_full() && !state_.cancelled) return context.tally("report put off on a full disk");
  posting->discarding |= context.disk_is_full();
  if (posting->discarding) {
    report.output.clear();
    report.outcomes.clear();
  }
  for (const OutputPiece& piece : report.output) {
    if (!posting->tasks.contains(piece.task) && !posting->contested.contains(piece.task)) continue;
    const auto stream = static_cast<std::uint64_t>(piece.stream);
    context.put(job_tables::output, {piece.task, posting->epoch, stream, piece.offset + piece.data.size()},
                piece.data);
  }
  for (Outcome& outcome : report.outcomes) accept(context, *posting, std::move(outcome));
  take_holdings(context, *posting, report);
  touch(*posting);
  context.save();
  context.send(from, Receipt{++posting->reports});
}

void Dispatcher::accept(Context& context, Tracked& posting, Outcome outcome) {
  const TaskIndex task = outcome.task;
  const Ending ending = outcome.result.ending;
  const bool is_whole =
      ending != Ending::checkpointed && ending != Ending::stopped && ending != Ending::node_fault;
  posting.running.erase(task);
  const bool was_lost = !posting.tasks.contains(task);
  if (was_lost) {
    const bool wins = posting.contested.contains(task) && is_whole;
    posting.contested.erase(task);
    if (!wins) return context.tally("late result dropped");
    context.tally("contested task won by its first agent");
    table_.unqueue(task);
    for (auto& [epoch, holder] : postings_) {
      if (holder.tasks.contains(task)) contesting_.insert(epoch);
    }
  }
  end_contest(context, posting, task);
  if (ending != Ending::checkpointed) posting.tasks.erase(task);
  Conduct& conduct = news_.conduct[posting.node];
  conduct.faulted |= ending == Ending::node_fault;
  conduct.succeeded |= outcome.result.succeeded();
  conduct.failures = outcome.result.succeeded() ? 0 : conduct.failures + (is_whole ? 1 : 0);
  table_.accept(context, posting, std::move(outcome), was_lost);
}

void Dispatcher::end_contest(Context& context, const Tracked& winner, TaskIndex task) {
  for (const Epoch epoch : contesting_) {
    Tracked& other = postings_.at(epoch);
    if (&other == &winner || (!other.contested.contains(task) && !other.tasks.contains(task))) continue;
    other.contested.erase(task);
    other.tasks.erase(task);
    other.running.erase(task);
    touch(other);
    context.send(address_of(context, other), RollCall{});
  }
}

void Dispatcher::take_holdings(Context& context, Tracked& posting, Report& report) {
  RangeSet held = std::move(report.waiting);
  for (const auto& [task, started] : report.running) held.insert(task);
  RangeSet returned = posting.tasks;
  returned.erase(held);
  posting.tasks.erase(returned);
  posting.contested = posting.contested.intersection(held);
  for (const auto& [task, started] : posting.running) {
    if (returned.contains(task)) table_.evict(context, task);
  }
  table_.give_back(returned);
  posting.running = std::move(report.running);
  std::erase_if(posting.running, [&](const auto& entry) { return !posting.tasks.contains(entry.first); });
  posting.has_reported = true;
  if (!report.parked || std::exchange(posting.parked, true)) return;
  posting.lapse_at = context.now() + parking_time;
  inspect_at_ = std::min(inspect_at_, posting.lapse_at);
}

/// Unless the agent is known to be gone, its scratch tasks may still be running.
void Dispatcher::reclaim(Context& context, Tracked& posting, bool is_gone) {
  RangeSet unstarted = std::exchange(posting.tasks, {});
  if (!posting.parked && !unstarted.empty()) {
    context.tally("lost agent replaced");
    state_.suspect_below = std::max(state_.suspect_below, unstarted.ranges().back().end);
  }
  posting.contested.insert(unstarted);
  if (is_gone || spec_.recipe.runs_in_place()) posting.contested = {};
  for (const auto& [task, started] : std::exchange(posting.running, {})) {
    unstarted.erase(task);
    const std::string how = fmt::format("node {} went down", context.roster().name_of(posting.node));
    if (table_.lose(context, task, posting.node, how)) continue;
    posting.contested.erase(task);
    end_contest(context, posting, task);
  }
  table_.give_back(unstarted);
  if (!posting.contested.empty()) contesting_.insert(posting.epoch);
  touch(posting);
  context.save();
  if (posting.parked) context.send(address_of(context, posting), Dismiss{});
}

void Dispatcher::on(Context& context, const Address& from, const FetchCheckpoint& request) {
  CheckpointData answer{request.task, request.place};
  read_output(context.records(), request.task, request.place.epoch, Stream::checkpoint, request.place.bytes,
              checkpoint_page, answer.data);
  context.notify(from, answer);
}

void Dispatcher::roll_call(Context& context, Tracked& posting, bool wants_reports) {
  if (posting.roll == 0) posting.roll = context.random() | 1;
  context.notify(address_of(context, posting), RollCall{posting.roll, wants_reports});
}

void Dispatcher::call_roll(Context& context) {
  for (const auto& [epoch, posting] : postings_)
    context.send(address_of(context, posting), RollCall{.wants_reports = context.disk_is_full()});
  inspect_at_ = context.now();
}

void Dispatcher::on_restart_of(Context& context, NodeId node) {
  for (auto& [epoch, posting] : postings_) {
    if (posting.node == node && posting.heard_at != never) roll_call(context, posting, false);
  }
}

/// A lease granted since the roll call voids its token, so a bounce that counts proves that nothing runs.
void Dispatcher::on(Context& context, const Address& from, const Undeliverable& bounce) {
  Tracked* posting = from.agent.kind == kinds::task ? find(from.agent.child) : nullptr;
  if (posting == nullptr || posting->roll == 0 || bounce.original != RollCall::type) return;
  if (unpack<RollCall>(bounce.body).token != posting->roll) return;
  context.tally("roll call bounced");
  reclaim(context, *posting, true);
}

void Dispatcher::inspect(Context& context, Tracked& posting) {
  const Instant now = context.now();
  if (posting.heard_at == never) return;
  const bool is_overdue = now > posting.heard_at + renewal_interval(posting.lease) + 1s;
  if (is_overdue || posting.roll != 0) roll_call(context, posting, false);
  if (now < posting.lapse_at) {
    inspect_at_ = std::min(inspect_at_, posting.lapse_at);
  } else if (posting.parked || state_.cancelled) {
    reclaim(context, posting, true);
  } else if (!posting.tasks.empty() && !(posting.lapsed && available_.contains(posting.epoch))) {
    context.tally("lease lapsed");
    posting.lapsed = true;
    news_.conduct[posting.node].went_silent = true;
    touch(posting);
  }
}

void Dispatcher::dismiss_all(Context& context) {
  for (auto& [epoch, posting] : postings_) {
    posting.tasks = posting.contested = {};
    posting.running.clear();
    touch(posting);
    context.save();
    context.send(address_of(context, posting), Dismiss{});
  }
}

void Dispatcher::inspect(Context& context) {
  const Instant now = context.now();
  if (now >= inspect_at_) {
    inspect_at_ = postings_.empty() ? never : now + inspection_interval;
    for (auto& [epoch, posting] : postings_) inspect(context, posting);
  }
  context.wake_at(inspect_at_);
}

void Dispatcher::write_postings(Context& context) {
  for (const Epoch epoch : std::exchange(unsaved_, {})) {
    const Tracked& posting = postings_.at(epoch);
    const bool is_available = posting.is_available(context.now());
    const std::uint64_t running = posting.lapsed ? 0 : posting.running.size();
    running_ += running - std::exchange(running_counts_[epoch], running);
    const std::uint64_t held = is_available ? 0 : posting.tasks.size();
    news_.loads.push_back({epoch, posting.node, held - std::min(held, running), std::min(held, running),
                           posting.has_reported, posting.restless});
    context.save();
    set_membership(available_, epoch, is_available && !posting.tasks.empty());
    set_membership(contesting_, epoch, !posting.contested.empty());
    if (!posting.tasks.empty() || !posting.contested.empty()) {
      context.put<Posting>(job_tables::postings, {epoch}, posting);
      continue;
    }
    context.erase(job_tables::postings, {epoch});
    running_counts_.erase(epoch);
    postings_.erase(epoch);
  }
  state_.running = running_ + state_.exporting.size();
}

bool Dispatcher::holds_tasks() const {
  return std::ranges::any_of(postings_, [](const auto& entry) { return !entry.second.tasks.empty(); });
}

void Dispatcher::tell_broker_everything() {
  told_queued_.reset();
  for (const auto& [epoch, posting] : postings_) touch(posting);
}

std::optional<Demand> Dispatcher::take_demand(bool may_grant) {
  std::uint64_t queued = table_.queued();
  for (const Epoch epoch : available_) queued += postings_.at(epoch).tasks.size();
  news_.queued = may_grant && !state_.cancelled && !table_.is_backed_up() ? queued : 0;
  news_.mean_run_time = state_.mean_run_time;
  if (std::exchange(told_queued_, news_.queued) == news_.queued && news_.loads.empty() &&
      news_.conduct.empty()) {
    return std::nullopt;
  }
  return std::exchange(news_, {});
}

}  // namespace souk
