#include "platform/container/container.hpp"

#include <algorithm>

#include "platform/core/log.hpp"

namespace souk {
namespace {

constexpr std::uint8_t max_forwards = 32;
constexpr std::size_t max_bounced_body = 256;
constexpr Duration mark_patience = 1s;

}  // namespace

Container::Container(Surroundings world, Incarnation incarnation, Transport& transport)
    : world_(std::move(world)),
      journal_(world_.store),
      purger_(world_.store, journal_),
      courier_(world_.roster, incarnation, transport),
      migrator_(world_, journal_, purger_, *this),
      now_(world_.clock.now()) {}

void Container::station(Kind kind, std::shared_ptr<Agent> agent) {
  add(address_at(world_.roster.self(), kind).agent, {.agent = std::move(agent)});
}

void Container::restore() {
  world_.store.for_each(keys_under(make_key(tables::awake, {})), [&](const Row& row) {
    if (Resident* resident = find_or_load(owner_of_key(row.key))) resident->marked_awake = true;
  });
}

void Container::post(Envelope envelope) {
  // A caller's question is asked again if need be, and must not be acted on long after the caller gave up.
  // The pieces of a file are asked for again too.
  const Kind sender = envelope.from.agent.kind;
  route(std::move(envelope),
        sender == kinds::client || sender == kinds::stockroom ? Delivery::notice : Delivery::mail);
}

void Container::accept_packet(NodeId neighbour, std::string_view bytes) {
  now_ = world_.clock.now();
  Courier::Arrivals arrivals = courier_.accept(neighbour, bytes, now_);
  if (arrivals.restarted) {
    std::vector<AgentId> ids;
    for (const auto& [id, resident] : residents_) ids.push_back(id);
    for (const AgentId& id : ids) {
      invoke(id, [&](Agent& agent, Context& context) { agent.on_restart_of(context, *arrivals.restarted); });
    }
  }
  for (Envelope& envelope : arrivals.envelopes) {
    if (onlooker_) onlooker_(envelope);
    post(std::move(envelope));
  }
}

void Container::run_batch() {
  now_ = world_.clock.now();
  for (Envelope& envelope : journal_.release()) route(std::move(envelope), Delivery::mail);
  while (!timers_.empty() && timers_.begin()->first <= now_) {
    const AgentId id = timers_.begin()->second;
    set_wake_time(id, residents_.at(id), never);
    unsettled_.insert(id);
  }
  migrator_.step(now_);
  // Mail is drained between settles, so each agent decides on what the last one did.
  for (drain_mail(); !unsettled_.empty(); drain_mail()) {
    const AgentId id = unsettled_.extract(unsettled_.begin()).value();
    invoke(id, [](Agent& agent, Context& context) { agent.settle(context); });
    unsettled_.erase(id);
  }
  save_changed();
  evict_dormant();
  erase_stale_marks();
  purger_.step();
  journal_.submit();
  courier_.flush(now_);
}

Instant Container::deadline() const {
  if (!mail_.empty() || !unsettled_.empty()) return now_;
  return std::min({timers_.empty() ? never : timers_.begin()->first, courier_.deadline(),
                   migrator_.deadline(), erase_marks_at_});
}

void Container::route(Envelope envelope, Delivery delivery) {
  if (envelope.to.node == world_.roster.self()) {
    mail_.emplace_back(std::move(envelope), delivery);
  } else {
    courier_.send(std::move(envelope), delivery);
  }
}

void Container::drain_mail() {
  while (!mail_.empty()) {
    auto [envelope, delivery] = std::move(mail_.front());
    mail_.pop_front();
    const NodeId sender = envelope.from.node;
    try {
      deliver(std::move(envelope), delivery);
    } catch (const DecodeError& error) {
      world_.tally("undecodable message");
      log_warning("dropped a message from node {}: {}", world_.roster.name_of(sender), error.what());
    }
  }
}

void Container::deliver(Envelope envelope, Delivery delivery) {
  const AgentId id = envelope.to.agent;
  if (id.kind == kinds::container) return answer(envelope);
  if (const auto service = services_.find(id.kind); service != services_.end()) {
    return service->second->handle(envelope);
  }
  if (migrator_.is_frozen(id)) return migrator_.hold(std::move(envelope));
  if (find_or_load(id) == nullptr) return deliver_to_absent(std::move(envelope), delivery);
  invoke(id, [&](Agent& agent, Context& context) { agent.receive(context, envelope); });
}

void Container::deliver_to_absent(Envelope envelope, Delivery delivery) {
  const Migrator::Trail trail = migrator_.trail_of(envelope.to.agent);
  if (trail.moved_to) {
    world_.tally("mail forwarded");
    envelope.to.node = *trail.moved_to;
    if (++envelope.forwards <= max_forwards) release_after(trail.leaves_after, std::move(envelope), delivery);
  } else if (!trail.arriving && !envelope.holds<Undeliverable>()) {
    const Bytes body = envelope.body.size() <= max_bounced_body ? envelope.body : Bytes();
    const auto gone = residents_.find(envelope.to.agent);
    release_after(gone == residents_.end() ? 0 : gone->second.last_write,
                  make_envelope(envelope.from, envelope.to, Undeliverable{envelope.type, body}));
  }
}

void Container::answer(const Envelope& envelope) {
  dispatch<ListAgents>(envelope, [&](const ListAgents& query) {
    route(make_envelope(envelope.from, envelope.to, list(query, envelope.from)), Delivery::notice);
  });
  dispatch<UsePath>(envelope,
                    [&](UsePath order) { courier_.use_path(order.node, std::move(order.relays), now_); });
  migrator_.receive(envelope, now_);
}

bool Container::is_hidden(const Address& asker, Kind kind, const std::function<Archive()>& state) const {
  const auto reader = account_readers_.find(kind);
  return asker.agent.kind == kinds::client && reader != account_readers_.end() &&
         !acts_for(asker, reader->second(state()));
}

AgentList Container::list(const ListAgents& query, const Address& asker) const {
  AgentList found{.handing_over = !migrator_.is_idle()};
  if (query.only) {
    const auto packed = Records(world_.store, *query.only).packed_agent();
    if (packed && !is_hidden(asker, packed->id.kind, [&] { return packed->state; }))
      found.agents.push_back({packed->id, packed->hops, {}});
    return found;
  }
  for (const auto& [id, resident] : residents_) {
    const Agent* agent = resident.agent.get();
    if (!query.of_kinds.empty() && std::ranges::count(query.of_kinds, id.kind) == 0) continue;
    if (agent == nullptr || agent->is_dormant()) continue;
    found.agents.push_back(is_hidden(asker, id.kind, [agent] { return agent->state(); })
                               ? AgentEntry{{id.kind}, resident.hops}
                               : AgentEntry{id, resident.hops, agent->remark()});
  }
  return found;
}

Container::Resident* Container::find_or_load(const AgentId& id) {
  if (!residents_.contains(id)) {
    const auto type = types_.find(id.kind);
    if (type == types_.end()) return nullptr;
    if (type->second.persistence == Persistence::summoned) add(id, {.agent = type->second.make({})});
    if (type->second.persistence == Persistence::durable) {
      if (const auto packed = Records(world_.store, id).packed_agent()) {
        add(id, {.agent = type->second.make(packed->state), .hops = packed->hops, .durable = true});
      }
    }
  }
  const auto found = residents_.find(id);
  return found != residents_.end() && found->second.agent ? &found->second : nullptr;
}

void Container::add(const AgentId& id, Resident resident) {
  residents_[id] = std::move(resident);
  invoke(id, [](Agent& agent, Context& context) { agent.start(context); });
}

void Container::admit(const PackedAgent& packed) {
  const auto type = types_.find(packed.id.kind);
  if (type == types_.end()) throw DecodeError("an agent of an unknown kind arrived");
  if (const auto here = residents_.find(packed.id); here != residents_.end() && here->second.agent) return;
  Resident resident{.agent = type->second.make(packed.state),
                    .hops = packed.hops,
                    .durable = type->second.persistence == Persistence::durable};
  if (resident.durable) {
    unsaved_.insert(packed.id);
    resident.last_write = journal_.open_batch();
  }
  add(packed.id, std::move(resident));
}

void Container::invoke(const AgentId& id, const std::function<void(Agent&, Context&)>& handler) {
  const auto found = residents_.find(id);
  if (found == residents_.end() || !found->second.agent || migrator_.is_frozen(id)) return;
  unsettled_.insert(id);
  Context context(world_, id, found->second.hops, now_);
  handler(*found->second.agent, context);
  apply(id, found->second, context.effects());
}

void Container::apply(const AgentId& id, Resident& resident, Effects& effects) {
  for (Write& write : effects.writes) {
    migrator_.mirror(id, write);
    resident.last_write = journal_.write(std::move(write));
  }
  if (resident.durable && (effects.save || effects.retire)) {
    unsaved_.insert(id);
    resident.last_write = journal_.open_batch();
  }
  for (Envelope& envelope : effects.notices) route(std::move(envelope), Delivery::notice);
  // One that stays here has no journey to gain time on, and could come back and be sent again for ever.
  for (Envelope& envelope : effects.arrivals) {
    const bool stays = envelope.to.node == world_.roster.self();
    release_after(stays ? resident.last_write : 0, std::move(envelope));
  }
  for (auto& [path, envelope] : effects.relayed) courier_.relay(std::move(path), std::move(envelope));
  for (Envelope& envelope : effects.mail) release_after(resident.last_write, std::move(envelope));
  if (effects.wake_at < resident.wake_at) set_wake_time(id, resident, effects.wake_at);
  if (resident.agent->is_dormant()) dormant_.insert(id);
  for (auto& [child, agent] : effects.spawned) {
    add(child,
        {.agent = std::move(agent), .durable = types_.at(child.kind).persistence == Persistence::durable});
  }
  if (effects.retire) {
    migrator_.abandon(id);
    expel(id);
  } else if (effects.move_to && *effects.move_to != world_.roster.self()) {
    migrator_.depart(id, resident.durable, *effects.move_to, now_);
  }
}

void Container::release_after(BatchNumber batch, Envelope envelope, Delivery delivery) {
  if (journal_.is_committed(batch)) return route(std::move(envelope), delivery);
  journal_.hold(batch, std::move(envelope));
}

void Container::send_when_committed(Envelope envelope) {
  release_after(journal_.last_batch(), std::move(envelope));
}

void Container::redeliver(std::vector<Envelope> envelopes) {
  for (; !envelopes.empty(); envelopes.pop_back())
    mail_.emplace_front(std::move(envelopes.back()), Delivery::mail);
}

void Container::set_wake_time(const AgentId& id, Resident& resident, Instant time) {
  timers_.erase({resident.wake_at, id});
  resident.wake_at = time;
  if (time != never) timers_.emplace(time, id);
}

PackedAgent Container::snapshot(const AgentId& id) {
  const Resident* resident = find_or_load(id);
  if (resident == nullptr) throw std::logic_error("no agent to take a snapshot of");
  return {id, resident->hops, resident->agent->state()};
}

void Container::expel(const AgentId& id) {
  Resident& resident = residents_.at(id);
  set_wake_time(id, resident, never);
  unsaved_.erase(id);
  if (!resident.durable) {
    dormant_.erase(id);
    residents_.erase(id);
    return;
  }
  // Until the erasure is on disk, mail would load the agent again.
  resident.agent = nullptr;
  stale_marks_.erase(id);
  journal_.erase(make_key(tables::awake, id));
  resident.last_write = journal_.erase(make_key(tables::states, id));
  purger_.add(id);
  dormant_.insert(id);
}

void Container::wake(const AgentId& id) { unsettled_.insert(id); }

void Container::save_changed() {
  for (const AgentId& id : std::exchange(unsaved_, {})) {
    journal_.write({make_key(tables::states, id), pack(snapshot(id))});
    Resident& resident = residents_.at(id);
    if (resident.agent->is_dormant() || std::exchange(resident.marked_awake, true)) continue;
    if (stale_marks_.erase(id) == 0) journal_.write({make_key(tables::awake, id), {}});
  }
}

void Container::evict_dormant() {
  std::erase_if(dormant_, [&](const AgentId& id) {
    Resident& resident = residents_.at(id);
    if (resident.agent && !resident.agent->is_dormant()) return true;
    if (std::exchange(resident.marked_awake, false)) {
      stale_marks_.insert(id);
      erase_marks_at_ = std::min(erase_marks_at_, now_ + mark_patience);
    }
    if (!journal_.is_committed(resident.last_write) || migrator_.is_leaving(id)) return false;
    set_wake_time(id, resident, never);
    residents_.erase(id);
    return true;
  });
}

/// A stale mark only loads its agent once more at a restart, so it waits for a commit that is made anyway.
void Container::erase_stale_marks() {
  if (now_ < erase_marks_at_ && journal_.last_batch() != journal_.open_batch()) return;
  for (const AgentId& id : std::exchange(stale_marks_, {})) journal_.erase(make_key(tables::awake, id));
  erase_marks_at_ = never;
}

}  // namespace souk
