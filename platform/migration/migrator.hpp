// Moves agents between containers, and remembers where they went.
//
// A volatile agent is one message. A durable one goes in two phases, records first: the receiver stores
// everything but starts nothing until the sender has committed to giving the agent up. So whichever side
// crashes, and when, at most one copy is active and none is lost.
#pragma once

#include <deque>

#include "platform/container/context.hpp"
#include "platform/container/purger.hpp"
#include "platform/migration/handoff_protocol.hpp"

namespace souk {

class Migrator {
 public:
  /// What the migrator needs from its container.
  class Host {
   public:
    virtual ~Host() = default;
    virtual void admit(const PackedAgent& packed) = 0;
    virtual bool is_here(const AgentId& id) = 0;
    virtual PackedAgent snapshot(const AgentId& id) = 0;
    virtual void expel(const AgentId& id) = 0;
    virtual void wake(const AgentId& id) = 0;
    virtual void send_when_committed(Envelope envelope) = 0;
    /// Delivers mail that was held back, ahead of any that came after it.
    virtual void redeliver(std::vector<Envelope> envelopes) = 0;
  };

  /// What is known of an agent that is not here.
  struct Trail {
    std::optional<NodeId> moved_to;
    /// The agent itself sets off only when this batch is on disk, and its mail must not get there first.
    BatchNumber leaves_after = 0;
    bool arriving = false;
  };

  /// Takes up the handoffs that a restart interrupted.
  Migrator(const Surroundings& world, Journal& journal, Purger& purger, Host& host);

  void depart(const AgentId& id, bool durable, NodeId destination, Instant now);
  /// Calls off a move that is still in its first phase.
  void abandon(const AgentId& id);
  /// Notes a write, in case its agent's records are being copied.
  void mirror(const AgentId& id, const Write& write);

  bool is_leaving(const AgentId& id) const { return departures_.contains(id); }
  /// A frozen agent's last writes are being copied, so it must not run.
  bool is_frozen(const AgentId& id) const;
  void hold(Envelope envelope);
  Trail trail_of(const AgentId& id) const;
  /// True when no agent is leaving, nor waiting to be started where it went.
  bool is_idle() const { return departures_.empty() && handovers_.empty(); }

  void receive(const Envelope& envelope, Instant now);
  void step(Instant now);
  Instant deadline() const { return is_idle() ? never : step_at_; }

 private:
  struct Departure {
    HandoffId id;
    NodeId destination{};
    /// Copying starts once this batch is on disk; later writes are in `changes`.
    BatchNumber copy_after = 0;
    std::uint8_t table = first_agent_table;
    Bytes resume_key;
    std::deque<Write> changes;
    std::size_t changed_bytes = 0;
    std::uint64_t pages_sent = 0;
    bool frozen = false;
    bool sent_state = false;
    Instant give_up_at;
    std::vector<Envelope> held;
  };

  /// An agent given up, whose new node has not yet said that it runs there.
  struct Handover {
    HandoffId id;
    NodeId destination{};

    SOUK_FIELDS(id, destination)
  };

  struct Move {
    NodeId destination{};
    BatchNumber leaves_after = 0;
    Instant time;
  };

  struct Arriving {
    HandoffId id;
    std::uint64_t pages = 0;
    std::optional<PackedAgent> agent;

    SOUK_FIELDS(id, pages, agent)
  };

  void on(const Address& from, const Arrival& arrival, Instant now);
  void on(const Address& from, HandoffPage page, Instant now);
  void on(const Address& from, const HandoffPageStored& stored, Instant now);
  void on(const Address& from, const HandoffCommit& commit, Instant now);
  void on(const Address& from, const HandoffDone& done, Instant now);

  void send_page(Departure& departure, Instant now);
  bool copy_records(Departure& departure, HandoffPage& page) const;
  void give_up(const Departure& departure, Instant now);
  void remember(const AgentId& id, NodeId destination, Instant now);
  template <class Message>
  void send(NodeId node, const Message& message);

  const Surroundings& world_;
  Journal& journal_;
  Purger& purger_;
  Host& host_;

  std::map<AgentId, Departure> departures_;
  std::map<AgentId, Handover> handovers_;
  std::map<AgentId, Arriving> arriving_;
  /// Where agents went lately. Those of durable agents are on disk as well, for good.
  std::map<AgentId, Move> recent_moves_;
  Instant step_at_;
};

}  // namespace souk
