#include "agents/guest/turns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/guest/mailbag.hpp"

namespace souk {
namespace {

constexpr std::size_t largest_batch = 256;
constexpr std::size_t full_batch_bytes = 1 << 20;
/// An agent whose bid wins nothing could otherwise never think again.
constexpr Duration bid_lifetime = 2s;
constexpr Duration longest_wait = 365 * 24h;
constexpr std::size_t max_services = 16;
constexpr std::size_t longest_name = 255;
constexpr std::size_t longest_failure = 500;

bool is_ready(const Lodger& lodger) {
  return !lodger.has_ended && !lodger.is_in_turn && !lodger.wishes.move &&
         (!lodger.mail.events.empty() || (lodger.wants_step && !is_backed_up(lodger.mail)));
}

bool has_too_many_names(const GuestWishes& old, const GuestWishes& added) {
  std::set<std::string> names(old.services.begin(), old.services.end());
  names.insert(added.services.begin(), added.services.end());
  for (const GuestWishes* wishes : {&old, &added}) {
    for (const auto& [service, patience] : wishes->sought) names.insert(service);
  }
  return names.size() > max_services ||
         std::ranges::any_of(names, [](const std::string& name) { return name.size() > longest_name; }) ||
         (added.move && pack(added.move->labels).size() > max_services * longest_name);
}

Traveller clone_of(const Lodger& parent, std::uint64_t number, Bytes state) {
  Traveller clone{parent.place, parent.account, parent.base, parent.ward, std::move(state)};
  clone.place.name.clone = number;
  clone.has_chosen_node = parent.has_chosen_node;
  clone.time_limit = parent.time_limit;
  clone.result.run_time = parent.result.run_time;
  clone.mail.events.push_back({agent_abi::EventKind::cloned, parent.place.name});
  return clone;
}

}  // namespace

void list_services(Context& context, const Traveller& traveller, bool is_here) {
  for (const std::string& service : traveller.wishes.services) {
    context.notify(context.local(kinds::service_directory),
                   ListService{service_label(traveller.account, service), traveller.place.name, is_here});
  }
}

void Turns::queue_if_ready(Lodger& lodger) {
  if (lodger.is_queued || !is_ready(lodger)) return;
  lodger.is_queued = true;
  ++queued_;
  queue_.push_back(lodger.ticket);
}

void Turns::withdraw(Lodger& lodger) {
  if (std::exchange(lodger.is_queued, false) && --queued_ == 0) queue_.clear();
}

std::vector<Lodger*> Turns::take_batch(std::size_t most) {
  std::vector<Lodger*> batch;
  for (std::size_t bytes = 0; queued_ > 0 && batch.size() < most && bytes < full_batch_bytes;) {
    Lodger* lodger = lodgers_.find(queue_.front());
    if (lodger != nullptr && lodger->goes_alone && !batch.empty()) break;
    queue_.pop_front();
    if (lodger == nullptr || !lodger->is_queued) continue;
    withdraw(*lodger);
    batch.push_back(lodger);
    bytes += lodger->state ? lodger->state->size() : 0;
    if (lodger->goes_alone) break;
  }
  return batch;
}

void Turns::give(Context& context) {
  const Offer* offer = guide_.local_offer(context);
  for (std::uint32_t busy = rooms_.busy(); offer != nullptr && queued_ > 0 && busy < tenancy_.cores();
       ++busy) {
    TakeTurns order{context.roster().own().name,
                    {offer->price, offer->floor, offer->rivals.rate,
                     tenancy_.limit().value_or(Rate{}).credits(), offer->capacity.cpus}};
    const std::size_t free = tenancy_.cores() - busy;
    const std::vector<Lodger*> batch = take_batch(std::min(batch_size_, (queued_ + free - 1) / free));
    std::vector<Ticket> tickets;
    Duration patience = charter_.recipe.limits.grace;
    for (Lodger* lodger : batch) {
      lodger->is_in_turn = true;
      tickets.push_back(lodger->ticket);
      order.turns.push_back({lodger->place.name, lodger->place.hops, std::move(lodger->state),
                             std::move(lodger->mail.events), !is_backed_up(lodger->mail)});
      if (lodger->time_limit > 0s)
        patience = std::min(patience, lodger->time_limit - lodger->result.run_time);
    }
    rooms_.give(context, std::move(tickets), order, patience + 2 * turn_slice);
    // Until a turn has a result, the agent stays as it was.
    for (std::size_t index = 0; index < batch.size(); ++index) {
      batch[index]->state = std::move(order.turns[index].state);
      batch[index]->mail.events = std::move(order.turns[index].events);
    }
  }
}

std::vector<Traveller> Turns::collect(Context& context) {
  std::vector<Traveller> clones;
  for (Rooms::Outcome& outcome : rooms_.take_outcomes()) {
    std::vector<TurnResult>& results = outcome.taken.results;
    const bool was_quick =
        results.size() == outcome.batch.size() && std::ranges::all_of(results, [](const TurnResult& result) {
          return result.exit_code || result.wishes.move || !result.wants_step;
        });
    Duration spent{};
    for (const TurnResult& result : results) spent += result.run_time;
    if (!was_quick || spent > turn_slice / 4) batch_size_ = std::max<std::size_t>(results.size() / 2, 1);
    if (was_quick && spent < turn_slice / 8)
      batch_size_ = std::clamp(2 * results.size(), batch_size_, largest_batch);
    for (std::size_t index = 0; index < outcome.batch.size(); ++index) {
      Lodger* lodger = lodgers_.find(outcome.batch[index]);
      if (lodger == nullptr) continue;
      lodgers_.touch(*lodger);
      lodger->is_in_turn = false;
      lodger->goes_alone = outcome.failure.has_value();
      if (index < results.size()) apply(context, *lodger, std::move(results[index]), clones);
      if (outcome.failure && outcome.batch.size() == 1) {
        outcome.failure->run_time = lodger->result.run_time;
        outcome.failure->cpu_time = lodger->result.cpu_time;
        lodger->result = *outcome.failure;
        lodger->has_ended = true;
      }
      lodger->result.max_rss = std::max(lodger->result.max_rss, outcome.taken.max_rss);
    }
  }
  return clones;
}

void Turns::judge(Lodger& lodger, const TurnResult& result) {
  std::size_t bytes = bytes_of(lodger);
  for (const auto& [to, letter] : result.letters)
    bytes += sizeof letter + letter.topic.size() + letter.body.size();
  if (!result.failure.empty()) {
    lodger.fail(result.failure.substr(0, longest_failure));
  } else if (bytes > max_guest_bytes) {
    lodger.output.resize(std::min(lodger.output.size(), max_guest_bytes));
    lodger.fail("its state, mail and output passed 16 MiB");
  } else if (has_too_many_names(lodger.wishes, result.wishes)) {
    lodger.fail(
        fmt::format("an agent may name {} services or labels, of {} bytes each", max_services, longest_name));
  } else if (!result.clones.empty() && (lodger.clones.size() + result.clones.size() >= max_agents_of_task ||
                                        lodgers_.all().size() >= 2 * max_lodgers)) {
    lodger.fail(fmt::format("it made too many clones; a task may have {} agents", max_agents_of_task));
  } else if (result.exit_code) {
    lodger.result.exit_code = result.exit_code;
    lodger.has_ended = true;
  } else if (lodger.time_limit > 0s && lodger.result.run_time >= lodger.time_limit) {
    lodger.end(Ending::time_limit, "");
  }
}

void Turns::apply(Context& context, Lodger& lodger, TurnResult result, std::vector<Traveller>& clones) {
  std::vector<GuestEvent>& events = lodger.mail.events;
  events.erase(events.begin(), events.begin() + static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(
                                                    result.events_read, events.size())));
  lodger.state = std::move(result.state);
  lodger.wants_step = result.wants_step;
  lodger.output += result.output;
  for (const auto& [path, content] : result.files) lodger.files[path] += content;
  lodger.result.run_time += result.run_time;
  lodger.result.cpu_time += std::clamp<Duration>(result.cpu_time, 0s, longest_wait);
  lodger.bid = result.bid >= 0.0 ? result.bid : std::nullopt;
  lodger.bid_until = context.now() + bid_lifetime;
  judge(lodger, result);
  if (lodger.has_ended) {
    list_services(context, lodger, false);
    lodger.wishes = {};
    lodger.state.reset();
    events.clear();
    if (!lodger.result.succeeded()) return;
  }
  post_.post(context, lodger, std::move(result.letters));
  for (auto& [number, state] : result.clones) {
    clones.push_back(clone_of(lodger, number | 1, std::move(state)));
    lodger.clones.push_back(number | 1);
  }
  if (result.wishes.move) result.wishes.move->is_return = false;
  if (lodger.has_ended) return;
  pursue(context, lodger, std::move(result.wishes));
  post_.take_early_letters(context, lodger);
}

void Turns::pursue(Context& context, Lodger& lodger, GuestWishes wishes) {
  const auto bounded = [](Duration time) { return std::clamp<Duration>(time, 0s, longest_wait); };
  GuestWishes& own = lodger.wishes;
  own.move = std::move(wishes.move);
  if (wishes.wake_after) {
    lodgers_.clear_alarm(lodger.wake_at, lodger);
    lodger.wake_at = context.now() + bounded(*wishes.wake_after);
    lodgers_.touch_at(lodger.wake_at, lodger);
  }
  if (wishes.prices && !std::exchange(own.prices, true))
    guide_.seek_prices(context, lodger, tenancy_.limit());
  for (const auto& [service, patience] : wishes.sought) {
    if (own.sought.emplace(service, bounded(patience)).second) guide_.seek_service(context, lodger, service);
  }
  for (std::string& service : wishes.services) {
    if (std::ranges::count(own.services, service) == 0) own.services.push_back(std::move(service));
  }
  if (!wishes.services.empty()) list_services(context, lodger, true);
}

std::optional<double> Turns::proposal(Instant now) {
  std::optional<double> sum;
  for (const auto& [name, lodger] : lodgers_.all()) {
    if (!lodger.is_queued && !lodger.is_in_turn) continue;
    if (!lodger.bid || now > lodger.bid_until) return std::nullopt;
    sum = sum.value_or(0) + *lodger.bid;
  }
  return sum;
}

}  // namespace souk
