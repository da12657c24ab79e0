#include "agents/request/dispatcher.hpp"

#include <algorithm>

#include "agents/request/line_pages.hpp"

namespace souk {
namespace {

constexpr std::uint64_t max_line_bytes_in_grant = 4 << 20;

}  // namespace

bool Dispatcher::receive(Context& context, const Envelope& envelope) {
  return dispatch<Place, Rebalance>(envelope,
                                    [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void Dispatcher::on(Context& context, const Address& from, const Place& place) {
  if (from.node != context.node() || state_.finished) return context.notify(from, Withdraw{});
  told_queued_.reset();
  if (place.tasks == 0 || state_.cancelled) return;
  for (const Epoch epoch : postings_.available()) {
    TrackedPosting& posting = postings_.all().at(epoch);
    if (posting.tasks.empty() || !posting.is_available(context.now())) continue;
    if (posting.parked && posting.node != place.node) return move(context, posting, place);
    leases_.reclaim(context, posting, posting.parked);
  }
  grant(context, place);
}

void Dispatcher::grant(Context& context, const Place& place) {
  const RangeSet tasks =
      table_.take(std::min(place.tasks, max_line_bytes_in_grant / (state_.longest_line + 1)));
  if (tasks.empty()) return;
  const Epoch epoch = state_.next_epoch++;
  const TrackedPosting& posting = postings_.add({{.epoch = epoch,
                                                  .node = place.node,
                                                  .slots = place.slots,
                                                  .lease = place.lease,
                                                  .tasks = tasks,
                                                  .speed = place.speed,
                                                  .floor = place.floor},
                                                 never});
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
void Dispatcher::move(Context& context, TrackedPosting& posting, const Place& place) {
  context.send(address_of(context, posting), MoveTo{place.node, ++posting.moves, place.lease});
  posting.node = place.node;
  posting.slots = place.slots;
  posting.lease = place.lease;
  posting.speed = place.speed;
  posting.floor = place.floor;
  posting.billed = {};
  posting.told.reset();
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
  news.queued = may_grant && !state_.cancelled && !table_.is_backed_up() ? queued : 0;
  news.mean_run_time = state_.mean_run_time;
  news.task = state_.run_times.refine(state_.prior);
  const bool was_told = std::exchange(told_queued_, news.queued) == news.queued;
  if (was_told && news.loads.empty() && news.conduct.empty()) return std::nullopt;
  return news;
}

}  // namespace souk
