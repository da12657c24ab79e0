// An agent's view of the world during one handler, and the buffer for that handler's effects.
#pragma once

#include <functional>
#include <memory>

#include "platform/container/records.hpp"
#include "platform/core/time.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/membership/roster.hpp"

namespace souk {

class Agent;

/// Sent to a container, to bring an agent to life there.
struct Arrival {
  PackedAgent agent;

  SOUK_MESSAGE(Arrival, agent)
};

/// What every agent in a container sees.
struct Surroundings {
  const Clock& clock;
  Store& store;
  const Roster& roster;
  std::function<std::uint64_t()> random;
  /// Counts that a named, rare thing happened.
  std::function<void(std::string_view)> tally;
};

struct Effects {
  std::vector<Write> writes;
  std::vector<Envelope> mail;
  std::vector<Envelope> notices;
  std::vector<Envelope> arrivals;
  std::vector<std::pair<std::vector<NodeId>, Envelope>> relayed;
  std::vector<std::pair<AgentId, std::shared_ptr<Agent>>> spawned;
  Instant wake_at = never;
  std::optional<NodeId> move_to;
  bool save = false;
  bool retire = false;
};

class Context {
 public:
  Context(const Surroundings& world, const AgentId& id, std::uint32_t hops, Instant now)
      : world_(world), self_{world.roster.self(), id}, hops_(hops), now_(now) {}

  const Address& self() const { return self_; }
  NodeId node() const { return self_.node; }
  /// How often this agent has moved.
  std::uint32_t hops() const { return hops_; }
  Address local(Kind kind, std::uint64_t serial = 0) const { return address_at(node(), kind, serial); }
  const Roster& roster() const { return world_.roster; }

  Instant now() const { return now_; }
  WallTime wall() const { return world_.clock.wall(); }
  std::uint64_t random() const { return world_.random(); }
  void tally(std::string_view event) const { world_.tally(event); }

  /// Leaves once everything this agent has written is on disk, and arrives in order, at most once.
  template <class Message>
  void send(const Address& to, const Message& message) {
    send(make_envelope(to, self_, message));
  }
  void send(Envelope envelope) { effects_.mail.push_back(std::move(envelope)); }

  /// Leaves at once, and between nodes may be lost or repeated. It must announce no unsaved decision.
  template <class Message>
  void notify(const Address& to, const Message& message) {
    effects_.notices.push_back(make_envelope(to, self_, message));
  }

  /// As `notify`, but through exactly those nodes: with none, only by a direct connection.
  template <class Message>
  void relay(std::vector<NodeId> path, const Address& to, const Message& message) {
    if (to.node == node()) return notify(to, message);
    effects_.relayed.emplace_back(std::move(path), make_envelope(to, self_, message));
  }

  /// Asks for a `settle` at that time. The earliest request stands until it is met; the others are forgotten.
  void wake_at(Instant time) { effects_.wake_at = std::min(effects_.wake_at, time); }

  /// For `settle`: true once in each interval. Agents with one interval share a beat, and so their packets.
  bool every(Duration interval, Instant& next) {
    const bool due = now_ >= next;
    if (due) next = now_ + interval - now_.time_since_epoch() % interval;
    wake_at(next);
    return due;
  }

  /// Committed records only: a write shows here when mail sent after it has left.
  Records records() const { return {world_.store, self_.agent}; }
  bool disk_is_full() const { return world_.store.is_full(); }

  template <class T>
  void put(Table table, KeyParts parts, const T& value) {
    effects_.writes.push_back({records().key(table, parts), pack(value)});
  }
  /// Erases every record whose key begins with these parts.
  void erase(Table table, KeyParts parts) { erase(keys_under(records().key(table, parts))); }
  void erase(KeyRange range) {
    effects_.writes.push_back({.key = std::move(range.begin), .erase_until = std::move(range.end)});
  }
  /// Commits the agent's state together with its records.
  void save() { effects_.save = true; }

  /// Starts an agent here, at once.
  void spawn(const AgentId& id, std::shared_ptr<Agent> agent) {
    effects_.spawned.emplace_back(id, std::move(agent));
  }
  /// Sends a new agent off as mail, but at once: it must do nothing that counts until mail tells it to.
  void launch(const Address& at, Archive state) {
    const Arrival arrival{{at.agent, at.node == node() ? 0U : 1U, std::move(state)}};
    effects_.arrivals.push_back(make_envelope(address_at(at.node, kinds::container), self_, arrival));
  }
  /// A volatile agent leaves after this handler. A durable one works on while its records are copied.
  void move_to(NodeId destination) { effects_.move_to = destination; }
  /// Ends the agent, and erases its state and records.
  void retire() { effects_.retire = true; }

  Effects& effects() { return effects_; }

 private:
  const Surroundings& world_;
  Address self_;
  std::uint32_t hops_;
  Instant now_;
  Effects effects_;
};

}  // namespace souk
