#include "platform/migration/migrator.hpp"

namespace souk {
namespace {

constexpr Duration step_interval = 500ms;
constexpr Duration page_patience = 10s;
constexpr Duration trail_lifetime = 10min;
constexpr ScanLimit page_limit{.rows = 4096, .bytes = 1 << 20};
/// An agent that writes faster than its records are copied is frozen early.
constexpr std::size_t max_changed_bytes = 32 << 20;
constexpr std::size_t max_held_mail = 4096;

std::size_t weight(const Write& change) { return change.key.size() + change.value.size(); }

}  // namespace

Migrator::Migrator(const Surroundings& world, Journal& journal, Purger& purger, Host& host)
    : world_(world), journal_(journal), purger_(purger), host_(host) {
  world.store.for_each(keys_under(make_key(tables::handovers, {})), [&](const Row& row) {
    handovers_[owner_of_key(row.key)] = unpack<Handover>(row.value);
  });
  world.store.for_each(keys_under(make_key(tables::arriving, {})), [&](const Row& row) {
    arriving_[owner_of_key(row.key)] = unpack<Arriving>(row.value);
  });
}

template <class Message>
void Migrator::send(NodeId node, const Message& message) {
  host_.send_when_committed(make_envelope(address_at(node, kinds::container),
                                          address_at(world_.roster.self(), kinds::container), message));
}

void Migrator::depart(const AgentId& id, bool durable, NodeId destination, Instant now) {
  if (is_leaving(id)) return;
  PackedAgent packed = host_.snapshot(id);
  ++packed.hops;
  if (durable) {
    departures_[id] = {.id = {id, packed.hops, world_.random()},
                       .destination = destination,
                       .copy_after = journal_.last_batch(),
                       .give_up_at = now + page_patience};
    step_at_ = now;
    return;
  }
  send(destination, Arrival{std::move(packed)});
  remember(id, destination, now);
  host_.expel(id);
}

void Migrator::remember(const AgentId& id, NodeId destination, Instant now) {
  if (recent_moves_.size() % 256 == 255) {
    std::erase_if(recent_moves_, [&](const auto& move) { return move.second.time + trail_lifetime < now; });
  }
  recent_moves_[id] = {destination, journal_.last_batch(), now};
}

void Migrator::abandon(const AgentId& id) {
  auto departure = departures_.extract(id);
  if (departure) host_.redeliver(std::move(departure.mapped().held));
}

void Migrator::mirror(const AgentId& id, const Write& write) {
  const auto found = departures_.find(id);
  if (found == departures_.end()) return;
  Departure& departure = found->second;
  departure.changes.push_back(write);
  departure.changed_bytes += weight(departure.changes.back());
  departure.frozen |= departure.changed_bytes > max_changed_bytes;
}

bool Migrator::is_frozen(const AgentId& id) const {
  const auto found = departures_.find(id);
  return found != departures_.end() && found->second.frozen;
}

void Migrator::hold(Envelope envelope) {
  std::vector<Envelope>& held = departures_.at(envelope.to.agent).held;
  // Nobody would repeat what the agent has sent itself.
  if (held.size() < max_held_mail || envelope.from == envelope.to) held.push_back(std::move(envelope));
}

Migrator::Trail Migrator::trail_of(const AgentId& id) const {
  if (const auto recent = recent_moves_.find(id); recent != recent_moves_.end()) {
    return {.moved_to = recent->second.destination, .leaves_after = recent->second.leaves_after};
  }
  return {.moved_to = Records(world_.store, id).get<NodeId>(tables::forwards, {}),
          .arriving = arriving_.contains(id)};
}

void Migrator::receive(const Envelope& envelope, Instant now) {
  dispatch<Arrival, HandoffPage, HandoffPageStored, HandoffCommit, HandoffDone>(
      envelope, [&](auto message) { on(envelope.from, std::move(message), now); });
}

void Migrator::on(const Address& /*from*/, const Arrival& arrival, Instant /*now*/) {
  recent_moves_.erase(arrival.agent.id);
  host_.admit(arrival.agent);
}

void Migrator::step(Instant now) {
  std::vector<AgentId> stalled;
  for (auto& [id, departure] : departures_) {
    if (departure.pages_sent == 0 && journal_.is_committed(departure.copy_after)) send_page(departure, now);
    if (departure.give_up_at <= now) stalled.push_back(id);
  }
  for (const AgentId& id : stalled) {
    world_.tally("handoff abandoned");
    abandon(id);
    host_.wake(id);
  }
  if (now < step_at_) return;
  step_at_ = now + step_interval;
  for (const auto& [id, handover] : handovers_) send(handover.destination, HandoffCommit{handover.id});
}

/// Adds the next stored records to the page. Returns false when there are no more.
bool Migrator::copy_records(Departure& departure, HandoffPage& page) const {
  for (std::size_t bytes = 0; departure.table < table_count;) {
    if (bytes >= page_limit.bytes / 2) return true;
    KeyRange range = keys_under(make_key(Table{departure.table}, departure.id.agent));
    range.begin = std::max(range.begin, departure.resume_key);
    std::vector<Row> rows = world_.store.scan(range, page_limit);
    if (rows.empty()) ++departure.table;
    for (Row& row : rows) {
      departure.resume_key = row.key + '\0';
      page.changes.push_back({std::move(row.key), std::move(row.value), {}});
      bytes += weight(page.changes.back());
    }
  }
  return false;
}

void Migrator::send_page(Departure& departure, Instant now) {
  HandoffPage page{departure.id, departure.pages_sent++};
  // The agent is frozen only once the receiver is known to answer.
  if (!copy_records(departure, page) && page.number > 0) {
    for (std::size_t bytes = 0; bytes < page_limit.bytes && !departure.changes.empty();) {
      page.changes.push_back(std::move(departure.changes.front()));
      departure.changes.pop_front();
      bytes += weight(page.changes.back());
      departure.changed_bytes -= weight(page.changes.back());
    }
    if (departure.changes.empty()) {
      departure.frozen = departure.sent_state = true;
      page.agent = host_.snapshot(departure.id.agent);
      page.agent->hops = departure.id.hops;
    }
  }
  departure.give_up_at = now + page_patience;
  send(departure.destination, page);
}

void Migrator::on(const Address& from, HandoffPage page, Instant /*now*/) {
  const AgentId id = page.id.agent;
  if (world_.store.is_full()) return;
  const auto known = arriving_.find(id);
  if (page.number == 0) {
    // A page from an attempt that was given up long ago must not wipe the records of a later one.
    if (host_.is_here(id) || (known != arriving_.end() && known->second.id.hops > page.id.hops)) return;
    purger_.finish_now(id);
    arriving_[id] = {page.id};
  } else if (known == arriving_.end() || known->second.id != page.id || known->second.pages != page.number) {
    return;
  }
  for (Write& change : page.changes) journal_.write(std::move(change));
  Arriving& arriving = arriving_.at(id);
  ++arriving.pages;
  arriving.agent = std::move(page.agent);
  journal_.write({make_key(tables::arriving, id), pack(arriving)});
  send(from.node, HandoffPageStored{page.id, page.number});
}

void Migrator::on(const Address& /*from*/, const HandoffPageStored& stored, Instant now) {
  const auto found = departures_.find(stored.id.agent);
  if (found == departures_.end() || found->second.id != stored.id) return;
  if (found->second.sent_state) return give_up(found->second, now);
  send_page(found->second, now);
}

void Migrator::give_up(const Departure& departure, Instant now) {
  const Handover handover{departure.id, departure.destination};
  const AgentId& id = handover.id.agent;
  handovers_[id] = handover;
  journal_.write({make_key(tables::handovers, id), pack(handover)});
  journal_.write({make_key(tables::forwards, id), pack(handover.destination)});
  remember(id, handover.destination, now);
  host_.expel(id);
  send(handover.destination, HandoffCommit{handover.id});
  abandon(id);
}

void Migrator::on(const Address& from, const HandoffCommit& commit, Instant /*now*/) {
  const AgentId& id = commit.id.agent;
  const auto found = arriving_.find(id);
  if (found != arriving_.end() && found->second.id == commit.id && found->second.agent) {
    world_.tally("durable agent moved");
    host_.admit(*found->second.agent);
    arriving_.erase(found);
    recent_moves_.erase(id);
    journal_.erase(make_key(tables::arriving, id));
    journal_.erase(make_key(tables::forwards, id));
  }
  send(from.node, HandoffDone{commit.id});
}

void Migrator::on(const Address& /*from*/, const HandoffDone& done, Instant /*now*/) {
  const auto found = handovers_.find(done.id.agent);
  if (found == handovers_.end() || found->second.id != done.id) return;
  handovers_.erase(found);
  journal_.erase(make_key(tables::handovers, done.id.agent));
}

}  // namespace souk
