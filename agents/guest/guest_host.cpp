#include "agents/guest/guest_host.hpp"

#include "agents/guest/mailbag.hpp"

namespace souk {
namespace {

constexpr Duration rounds_interval = 250ms;
/// For this long the node stays warm: an agent that comes back needs no process started.
constexpr Duration idle_lifetime = 5s;
/// The node holds the states in its own memory.
constexpr std::size_t max_bytes_of_lodgers = 512 << 20;

}  // namespace

void GuestHost::receive(Context& context, const Envelope& envelope) {
  // The rooms come first, since whatever a guest process sends must get no further.
  if (rooms_.receive(context, envelope) || wards_.receive(context, envelope) ||
      guide_.receive(context, envelope) || tenancy_.receive(context, envelope)) {
    return;
  }
  dispatch<GuestArrival, Parcel, Claim, Allotment, GuestReturn, Sightings, Summonses, Charter, AskCharter,
           Release, Vacate, Undeliverable, ListGuests>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void GuestHost::on(Context& context, const Address& /*from*/, Charter charter) {
  // `souk retry` may have changed the limits or the environment.
  if (pack(charter.grant.recipe) != pack(charter_.recipe))
    rooms_.close_those_idle_since(context, context.now());
  charter_ = std::move(charter.grant);
  lodgers_.touch_all();
}

void GuestHost::on(Context& context, const Address& from, const AskCharter& /*question*/) {
  if (has_charter()) context.send(from, Charter{charter_});
}

void GuestHost::on(Context& context, const Address& from, const Claim& claim) {
  charter_.home = claim.home;
  if (task_agents_.insert_or_assign(from, claim).second && notice_) context.notify(from, *notice_);
}

void GuestHost::on(Context& /*context*/, const Address& from, const Release& /*release*/) {
  task_agents_.erase(from);
}

void GuestHost::on(Context& context, const Address& /*from*/, const Allotment& allotment) {
  tenancy_.on(allotment);
  if (allotment.evict_one) rooms_.evict_one(context);
}

void GuestHost::on(Context& context, const Address& /*from*/, const Vacate& order) {
  notice_ = order;
  for (const auto& [task_agent, claim] : task_agents_) context.notify(task_agent, order);
  lodgers_.touch_all();
}

void GuestHost::on(Context& context, const Address& from, GuestArrival arrival) {
  if (!has_charter()) context.notify(from, AskCharter{});
  admit(context, std::move(arrival.traveller));
}

void GuestHost::on(Context& context, const Address& /*from*/, GuestReturn homecoming) {
  post_.forget(homecoming.traveller.place.name);
  wards_.on_return(context, std::move(homecoming.traveller));
}

void GuestHost::on(Context& context, const Address& from, const Sightings& sightings) {
  Summonses answer;
  for (const auto& [ward, place] : sightings.seen) {
    answer.by_ward[ward] = wards_.on_sighting(ward, place, context.now());
    post_.learn(place, context.now());
  }
  if (from.node != context.node()) context.notify(from, answer);
}

void GuestHost::on(Context& context, const Address& /*from*/, const Summonses& summonses) {
  for (const auto& [ward, summons] : summonses.by_ward) {
    Standing& standing = standings_[ward];
    standing = {std::max(standing.summons, summons), context.now()};
  }
  lodgers_.touch_all();
}

void GuestHost::on(Context& context, const Address& /*from*/, Parcel parcel) {
  post_.route(context, std::move(parcel));
}

void GuestHost::on(Context& /*context*/, const Address& from, const Undeliverable& bounce) {
  if (from.agent.kind == kinds::request && bounce.original == Parcel::type) post_.on_job_gone(from.agent);
}

void GuestHost::on(Context& context, const Address& from, const ListGuests& /*question*/) const {
  const bool is_own = acts_for(from, charter_.recipe.needs.account);
  context.notify(from, is_own ? wards_.list(job_of(context.self().agent)) : GuestList{});
}

void GuestHost::admit(Context& context, Traveller traveller) {
  // Two attempts at one task have met.
  if (Lodger* namesake = lodgers_.find(traveller.place.name)) {
    if (namesake->place.attempt > traveller.place.attempt) return;
    remove(context, *namesake);
  }
  GuestWishes wishes = std::exchange(traveller.wishes, {});
  Lodger& lodger = lodgers_.add(std::move(traveller));
  lodger.confirmed_at = context.now() - lodger.unconfirmed;
  turns_.pursue(context, lodger, std::move(wishes));
  if (lodger.place.hops > 0) note_sighting(lodger);
}

/// An agent that was checkpointed on a node of its own choice goes back there.
void GuestHost::resume(Context& context, Traveller traveller) {
  const NodeId last = std::exchange(traveller.place.node, context.node());
  std::vector<GuestEvent>& events = traveller.mail.events;
  if (last != context.node() && traveller.state) {
    ++traveller.place.hops;
    if (!traveller.wishes.move && traveller.has_chosen_node) {
      traveller.wishes.move = {{{name_label, context.roster().name_of(last)}}, Credits::most, true};
    } else if (!traveller.wishes.move) {
      events.insert(events.begin(), {agent_abi::EventKind::arrival});
    }
  }
  admit(context, std::move(traveller));
}

Traveller GuestHost::remove(Context& context, Lodger& lodger) {
  if (lodger.is_in_turn) rooms_.interrupt(context, lodger.ticket, false);
  turns_.withdraw(lodger);
  list_services(context, lodger, false);
  for (const Instant alarm : {lodger.wake_at, lodger.resend_at}) lodgers_.clear_alarm(alarm, lodger);
  if (lodger.wake_at != never) lodger.wishes.wake_after = lodger.wake_at - context.now();
  lodger.unconfirmed = context.now() - lodger.confirmed_at;
  return std::move(lodgers_.all().extract(lodger.ticket.name).mapped());
}

void GuestHost::send_off(Context& context, Lodger& lodger, NodeId node) {
  GuestArrival arrival{remove(context, lodger)};
  Whereabouts& place = arrival.traveller.place;
  place.node = node;
  ++place.hops;
  post_.learn(place, context.now());
  context.send(guest_host_at(node, context.self().agent), arrival);
}

void GuestHost::follow(Context& context, const Guide::Directions& directions) {
  Lodger* lodger = lodgers_.find(directions.ticket);
  if (lodger == nullptr) return;
  lodger->is_seeking_node = false;
  const bool was_return = std::exchange(lodger->wishes.move, std::nullopt)->is_return;
  if (!directions.node && !was_return)
    lodger->tell_first({.kind = agent_abi::EventKind::stuck, .body = directions.problem});
  if (directions.node.has_value() != was_return) lodger->tell_first({agent_abi::EventKind::arrival});
  if (directions.node || was_return) lodger->has_chosen_node = directions.node.has_value();
  if (directions.node && directions.node != context.node())
    return send_off(context, *lodger, *directions.node);
  lodgers_.touch(*lodger);
}

Summons GuestHost::summons_for(const Context& context, Lodger& lodger) const {
  if (lodger.base == context.node()) {
    lodger.confirmed_at = context.now();
    return wards_.summons_for(lodger.ward);
  }
  const auto found = standings_.find(lodger.ward);
  const Standing standing = found == standings_.end() ? Standing{} : found->second;
  lodger.confirmed_at = std::max(lodger.confirmed_at, standing.heard_at);
  const Duration lease = has_charter() ? charter_.lease : NodeProfile().lease;
  return context.now() > lodger.confirmed_at + lease_and_margin(lease) ? Summons::end : standing.summons;
}

void GuestHost::review(Context& context, Lodger& lodger) {
  const Summons summons = summons_for(context, lodger);
  if (summons == Summons::end) {
    remove(context, lodger);
    return;
  }
  const bool must_leave = notice_ && lodger.base != context.node();
  if (context.now() >= lodger.wake_at) {
    lodger.wake_at = never;
    lodger.mail.events.push_back({agent_abi::EventKind::wake});
  }
  post_.resend_if_due(context, lodger);
  const bool is_done =
      lodger.has_ended && (!lodger.result.succeeded() || unreceipted_letters(lodger.mail) == 0);
  if (lodger.is_in_turn) {
    if (must_leave || summons == Summons::come_back) rooms_.interrupt(context, lodger.ticket, true);
  } else if (is_done || summons == Summons::come_back) {
    post_.forget(lodger.place.name);
    returning_.push_back(remove(context, lodger));
  } else if (must_leave) {
    if (!lodger.wishes.move) lodger.tell_first({agent_abi::EventKind::arrival});
    lodger.has_chosen_node = false;
    send_off(context, lodger, lodger.base);
  } else if (has_charter() && !lodger.wishes.move) {
    turns_.queue_if_ready(lodger);
  } else if (has_charter() && !std::exchange(lodger.is_seeking_node, true)) {
    if (const auto directions = guide_.seek_node(context, lodger, tenancy_.limit()))
      follow(context, *directions);
  }
}

void GuestHost::review_touched(Context& context) {
  if (wards_.take_news()) lodgers_.touch_all();
  for (std::vector<Ticket> touched; !(touched = lodgers_.take_touched(context.now())).empty();) {
    for (const Ticket& ticket : touched) {
      if (Lodger* lodger = lodgers_.find(ticket)) review(context, *lodger);
    }
  }
}

void GuestHost::hand_back(Context& context) {
  for (Traveller& traveller : std::exchange(returning_, {})) {
    const Address base = guest_host_at(traveller.base, context.self().agent);
    // A finished agent keeps only the letters that it has yet to hand over.
    if (traveller.has_ended) traveller.mail.received.clear();
    if (traveller.has_ended && !traveller.result.succeeded()) traveller.mail = {};
    if (base.node == context.node()) {
      wards_.on_return(context, std::move(traveller));
    } else {
      context.send(base, GuestReturn{std::move(traveller)});
    }
  }
}

void GuestHost::note_sighting(const Traveller& traveller) {
  sighted_[traveller.base][{traveller.ward, traveller.place.name.clone}] = traveller.place;
}

void GuestHost::limit_memory(Context& context) {
  std::size_t bytes = 0;
  for (auto& [name, lodger] : lodgers_.all()) {
    bytes += bytes_of(lodger);
    if (bytes <= max_bytes_of_lodgers || lodger.is_in_turn) continue;
    context.tally("user's agent failed for want of room");
    turns_.withdraw(lodger);
    lodger.fail("its job's agents on one node passed 512 MiB; use --max-running, or smaller states");
  }
}

void GuestHost::make_rounds(Context& context) {
  limit_memory(context);
  const Instant now = context.now();
  for (const auto& [name, lodger] : lodgers_.all()) note_sighting(lodger);
  for (const auto& [base, seen] : std::exchange(sighted_, {})) {
    Sightings sightings;
    for (const auto& [member, place] : seen) sightings.seen.emplace_back(member.first, place);
    if (base == context.node()) {
      on(context, context.self(), sightings);
      continue;
    }
    context.notify(guest_host_at(base, context.self().agent), sightings);
    if (!has_charter()) context.notify(guest_host_at(base, context.self().agent), AskCharter{});
  }
  wards_.inspect(context);
  lodgers_.touch_all();
  post_.expire(now);
  std::erase_if(standings_, [&](const auto& entry) { return entry.second.heard_at + charter_.lease < now; });
  rooms_.close_those_idle_since(context, now - idle_lifetime);
  tenancy_.propose(turns_.proposal(now));
}

/// Tasks start only when a core would otherwise idle, so that home can take the rest back for another node.
void GuestHost::start_tasks(Context& context) {
  const std::uint32_t free = tenancy_.cores() - std::min(tenancy_.cores(), rooms_.busy());
  std::uint64_t room =
      turns_.queued() > 0 || lodgers_.all().size() >= max_lodgers ? 0 : free * turns_.batch_size();
  const bool is_outbid = tenancy_.is_outbid(context.now());
  for (auto& [task_agent, claim] : task_agents_) {
    const auto more = static_cast<std::uint32_t>(std::min(room, claim.waiting));
    room -= more;
    // Told that its tasks are paused, a task agent will in time take them elsewhere.
    const std::uint32_t running = is_outbid ? 0 : claim.running + claim.paused + more;
    if (running == claim.running) continue;
    context.notify(task_agent, Allotment{running});
    claim.paused = claim.running + claim.paused + more - running;
    claim.running = running;
    claim.waiting -= more;
  }
}

void GuestHost::use_cores(Context& context) {
  std::uint64_t wanted = rooms_.busy() + turns_.queued();
  for (const auto& [task_agent, claim] : task_agents_)
    wanted += lodgers_.all().size() < max_lodgers ? claim.waiting : 0;
  tenancy_.trim(context, rooms_.busy(), wanted);
  turns_.give(context);
  start_tasks(context);
  rooms_.settle(context, tenancy_.cores());
  tenancy_.claim(context, rooms_.busy(), wanted);
}

void GuestHost::retire_if_idle(Context& context) {
  if (!lodgers_.all().empty() || !wards_.is_empty() || !task_agents_.empty() || !returning_.empty() ||
      (!sighted_.empty() && !notice_)) {
    busy_at_ = context.now();
  } else if (notice_ || context.now() > busy_at_ + idle_lifetime) {
    rooms_.close_those_idle_since(context, context.now());
    if (!rooms_.is_empty()) return;
    tenancy_.leave(context);
    context.retire();
  }
}

void GuestHost::settle(Context& context) {
  hand_back(context);
  for (Traveller& traveller : wards_.take_started()) resume(context, std::move(traveller));
  for (Traveller& clone : turns_.collect(context)) admit(context, std::move(clone));
  if (context.every(rounds_interval, rounds_at_)) make_rounds(context);
  review_touched(context);
  for (const Guide::Directions& directions : guide_.settle(context)) follow(context, directions);
  review_touched(context);
  if (!tenancy_.is_charged()) hand_back(context);
  if (!returning_.empty()) {
    tenancy_.settle_up();
    context.wake_at(context.now());
  }
  if (has_charter()) use_cores(context);
  context.wake_at(lodgers_.next_alarm());
  retire_if_idle(context);
}

}  // namespace souk
