// Runs agents: dispatches a batch of events, commits what they wrote, then releases what they sent.
#pragma once

#include <deque>
#include <set>

#include "platform/container/agent.hpp"
#include "platform/container/container_protocol.hpp"
#include "platform/delivery/courier.hpp"
#include "platform/migration/migrator.hpp"

namespace souk {

enum class Persistence : std::uint8_t {
  /// Lives in memory. Moves with no disk write, and is lost with its node.
  none,
  /// As `none`, and is made afresh whenever mail comes for it.
  summoned,
  /// Saves its state, survives restarts, and moves by a handoff on disk.
  durable,
};

struct AgentType {
  Persistence persistence = Persistence::none;
  /// The archive is empty for a summoned agent.
  std::function<std::shared_ptr<Agent>(const Archive&)> make;
};

class Container final : public Mailbox, private Migrator::Host {
 public:
  using AccountReader = std::string (*)(const Archive&);

  Container(Surroundings world, Incarnation incarnation, Transport& transport);

  void define(Kind kind, AgentType type) { types_[kind] = std::move(type); }
  void attach(Kind kind, Service& service) { services_[kind] = &service; }
  /// Such agents are then described only to callers of the account that `account_of` reads from their state.
  void make_private(Kind kind, AccountReader account_of) { account_readers_[kind] = account_of; }
  /// It is shown each message that comes from another node, before that is delivered.
  void set_onlooker(std::function<void(const Envelope&)> onlooker) { onlooker_ = std::move(onlooker); }
  /// Adds the one agent of a kind that stays on this node.
  void station(Kind kind, std::shared_ptr<Agent> agent);
  /// Starts the durable agents that were awake when the node last ran.
  void restore();

  void post(Envelope envelope) override;
  void accept_packet(NodeId neighbour, std::string_view bytes);

  /// Handles everything posted, committed or due.
  void run_batch();
  /// When `run_batch` is next needed if nothing else happens.
  Instant deadline() const;

 private:
  struct Resident {
    /// Null from when the agent is gone until that is on disk.
    std::shared_ptr<Agent> agent;
    std::uint32_t hops = 0;
    bool durable = false;
    bool marked_awake = false;
    BatchNumber last_write = 0;
    Instant wake_at = never;
  };

  void route(Envelope envelope, Delivery delivery);
  void deliver(Envelope envelope, Delivery delivery);
  void deliver_to_absent(Envelope envelope, Delivery delivery);
  void drain_mail();
  void answer(const Envelope& envelope);
  AgentList list(const ListAgents& query, const Address& asker) const;
  bool is_hidden(const Address& asker, Kind kind, const std::function<Archive()>& state) const;

  Resident* find_or_load(const AgentId& id);
  void add(const AgentId& id, Resident resident);
  void invoke(const AgentId& id, const std::function<void(Agent&, Context&)>& handler);
  void apply(const AgentId& id, Resident& resident, Effects& effects);
  void release_after(BatchNumber batch, Envelope envelope, Delivery delivery = Delivery::mail);
  void set_wake_time(const AgentId& id, Resident& resident, Instant time);
  void save_changed();
  void evict_dormant();
  void erase_stale_marks();

  void admit(const PackedAgent& packed) override;
  bool is_here(const AgentId& id) override { return find_or_load(id) != nullptr; }
  PackedAgent snapshot(const AgentId& id) override;
  void expel(const AgentId& id) override;
  void wake(const AgentId& id) override;
  void send_when_committed(Envelope envelope) override;
  void redeliver(std::vector<Envelope> envelopes) override;

  Surroundings world_;
  Journal journal_;
  Purger purger_;
  Courier courier_;
  Migrator migrator_;
  Instant now_;

  std::map<Kind, AgentType> types_;
  std::map<Kind, AccountReader> account_readers_;
  std::map<Kind, Service*> services_;
  std::function<void(const Envelope&)> onlooker_;
  std::map<AgentId, Resident> residents_;
  std::deque<std::pair<Envelope, Delivery>> mail_;
  std::set<std::pair<Instant, AgentId>> timers_;
  std::set<AgentId> unsettled_;
  std::set<AgentId> unsaved_;
  std::set<AgentId> dormant_;
  /// Dormant, but still marked as awake on disk.
  std::set<AgentId> stale_marks_;
  Instant erase_marks_at_ = never;
};

}  // namespace souk
