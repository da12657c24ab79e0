#include "agents/request/dispatcher.hpp"

#include <algorithm>

namespace souk {
namespace {

constexpr std::uint64_t max_line_bytes_in_grant = 4 << 20;
constexpr std::size_t max_input_entries_in_grant = 20'000;

}  // namespace

bool Dispatcher::receive(Context& context, const Envelope& envelope) {
  if (steps_.is_workflow() && envelope.holds<Rebalance>()) return false;
  return dispatch<Place, Rebalance>(envelope,
                                    [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void Dispatcher::on(Context& context, const Address& from, const Place& place) {
  if (from.node != context.node() || state_.finished) return context.notify(from, Withdraw{});
  told_queued_.reset();
  if (place.tasks == 0 || state_.cancelled || steps_.is_workflow()) return;
  for (const Epoch epoch : postings_.available()) {
    TrackedPosting& posting = postings_.all().at(epoch);
    if (posting.tasks.empty() || !posting.is_available(context.now())) continue;
    if (posting.parked && posting.node != place.node && !posting.max_running)
      return move(context, posting, place);
    leases_.reclaim(context, posting, posting.parked);
  }
  if (room() == 0) return;
  RangeSet tasks = table_.take(place.tasks);
  if (!tasks.empty()) tasks.erase(grant(context, place, tasks));
  table_.give_back(tasks);
}

std::optional<std::uint64_t> Dispatcher::room() const {
  const std::optional<std::uint64_t> limit = steps_.is_workflow() ? std::nullopt : steps_.job().max_running;
  return limit ? std::optional(*limit - std::min(*limit, postings_.tasks_held())) : std::nullopt;
}

/// Leaves out the last tasks if their files would make the grant too large.
void Dispatcher::add_inputs(Grant& grant, const Intermediates& intermediates) const {
  const std::vector<Bytes>& patterns = grant.recipe.inputs;
  const auto is_shared = [&](std::size_t index) { return placeholders_in(patterns[index]).empty(); };
  std::size_t entries = 0;
  RangeSet kept;
  grant.tasks.for_each([&](TaskIndex task) {
    if (entries > max_input_entries_in_grant) return;
    const auto line = grant.lines.find(task);
    const std::vector<Bytes> filled =
        fill_task(grant.recipe, steps_.number_of(task), line == grant.lines.end() ? "" : line->second).inputs;
    std::vector<Bytes> shared;
    std::vector<Bytes> own;
    for (std::size_t index = 0; index < filled.size(); ++index)
      (is_shared(index) ? shared : own).push_back(filled[index]);
    if (kept.empty()) grant.shared_inputs = select_inputs(files_.inputs(), shared);
    kept.insert(task);
    TaskInputs inputs = intermediates ? intermediates(task) : TaskInputs{};
    Manifest files = select_inputs(files_.inputs(), own);
    std::ranges::move(inputs.files, std::back_inserter(files));
    inputs.files = make_manifest(std::move(files));
    entries += inputs.files.size();
    // Those that would overfill it go first in the next.
    if (entries > max_input_entries_in_grant && kept.size() > 1) return kept.erase(task);
    for (const Sourced& shortcut : inputs.shortcuts) entries += shortcut.blobs.size();
    if (!inputs.files.empty() || !inputs.shortcuts.empty()) grant.inputs[task] = std::move(inputs);
  });
  grant.tasks = std::move(kept);
}

RangeSet Dispatcher::grant(Context& context, const Place& place, RangeSet tasks,
                           const Intermediates& intermediates) {
  Grant grant{.home = context.node(),
              .recipe = steps_.recipe_of(tasks.lowest()),
              .tasks = tasks.take_lowest(max_line_bytes_in_grant / (state_.longest_line + 1)),
              .lease = place.lease,
              .slots = place.slots};
  if (steps_.spec_of(grant.tasks.lowest()).has_lines)
    grant.lines = steps_.lines_of(context.records(), grant.tasks);
  if (!grant.recipe.inputs.empty()) add_inputs(grant, intermediates);
  const TaskIndex first = grant.tasks.lowest();
  if (const std::string objection =
          grant.inputs.contains(first) ? objection_to(grant.inputs.at(first).files) : "";
      !objection.empty()) {
    table_.fail_unstarted(
        context, first,
        {.reason = Reason::cannot_start, .detail = "its inputs cannot be staged: " + objection});
    return RangeSet({first, first + 1});
  }
  grant.numbers = steps_.numbers_covering(grant.tasks);
  grant.pasts = table_.pasts_of(grant.tasks);
  grant.under_suspicion = grant.tasks.lowest() < state_.suspect_below;
  if (const auto left = room()) grant.max_running = std::min<std::uint64_t>(*left, place.slots);
  Posting posting{.epoch = state_.next_epoch++,
                  .node = place.node,
                  .slots = place.slots,
                  .lease = place.lease,
                  .tasks = grant.tasks,
                  .speed = place.speed,
                  .floor = place.floor,
                  .max_running = grant.max_running};
  if (steps_.is_workflow()) posting.cpus = grant.recipe.needs.requirements.cpus;
  postings_.add({posting, never});
  context.save();
  context.launch(address_of(context, posting), archive(grant));
  context.send(context.self(), Committed{posting.epoch});
  return grant.tasks;
}

/// The new node is on disk before the agent hears of it, so a grant is only ever confirmed for one node.
void Dispatcher::move(Context& context, TrackedPosting& posting, const Place& place) {
  context.send(address_of(context, posting), MoveTo{place.node, ++posting.moves, place.lease, place.slots});
  posting.node = place.node;
  posting.slots = place.slots;
  posting.lease = place.lease;
  posting.speed = place.speed;
  posting.floor = place.floor;
  posting.billed = {};
  posting.has_current_terms = false;
  posting.rivalry = 0;
  posting.parked = posting.lapsed = posting.has_reported = posting.restless = false;
  posting.heard_at = posting.lapse_at = never;
  posting.roll = 0;
  postings_.touch(posting);
  context.save();
  context.send(context.self(), Committed{posting.epoch});
}

void Dispatcher::on(Context& context, const Address& /*from*/, const Rebalance& order) {
  if (const TrackedPosting* posting = postings_.find(order.epoch)) {
    context.notify(address_of(context, *posting), Recall{order.tasks, order.vacate});
  }
}

void Dispatcher::tell_broker_everything() {
  told_queued_.reset();
  for (const auto& [epoch, posting] : postings_.all()) postings_.touch(posting);
}

std::optional<Demand> Dispatcher::take_demand(bool may_grant) {
  std::uint64_t queued = table_.queued();
  for (const Epoch epoch : postings_.available()) queued += postings_.all().at(epoch).tasks.size();
  Demand news = postings_.take_news();
  news.queued = may_grant && !steps_.is_workflow() && room() != 0 ? queued : 0;
  news.mean_run_time = state_.mean_run_time;
  news.task = state_.run_times.refine(state_.prior);
  if (!steps_.is_workflow()) news.stay = Stay::of(steps_.job().recipe.limits, news.task);
  news.room = room();
  const bool was_told = std::exchange(told_queued_, news.queued) == news.queued;
  if (was_told && news.loads.empty() && news.conduct.empty()) return std::nullopt;
  return news;
}

}  // namespace souk
