// The agent that runs, on one node, the agents that a user wrote for one job. It holds their states as bytes.
//
// To the job's task agents on the node it stands in for the resource agent and the process service. It bids
// for cores itself, since most of its guests may have come from task agents elsewhere.
#pragma once

#include "agents/guest/turns.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class GuestHost final : public Agent {
 public:
  void start(Context& context) override { busy_at_ = context.now(); }
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  Archive state() const override {
    return archive(HostState{has_charter() ? charter_.recipe.needs.account : ""});
  }

 private:
  struct Standing {
    Summons summons = Summons::none;
    Instant heard_at;
  };

  void on(Context& context, const Address& from, Charter charter);
  void on(Context& context, const Address& from, const AskCharter& question);
  void on(Context& context, const Address& from, const Claim& claim);
  void on(Context& context, const Address& from, const Release& release);
  void on(Context& context, const Address& from, const Allotment& allotment);
  void on(Context& context, const Address& from, const Vacate& order);
  void on(Context& context, const Address& from, GuestArrival arrival);
  void on(Context& context, const Address& from, GuestReturn homecoming);
  void on(Context& context, const Address& from, const Sightings& sightings);
  void on(Context& context, const Address& from, const Summonses& summonses);
  void on(Context& context, const Address& from, Parcel parcel);
  void on(Context& context, const Address& from, const ListGuests& question) const;
  void on(Context& context, const Address& from, const Undeliverable& bounce);

  bool has_charter() const { return runs_agent(charter_.recipe); }
  void admit(Context& context, Traveller traveller);
  void resume(Context& context, Traveller traveller);
  Traveller remove(Context& context, Lodger& lodger);
  void send_off(Context& context, Lodger& lodger, NodeId node);
  void follow(Context& context, const Guide::Directions& directions);
  Summons summons_for(const Context& context, Lodger& lodger) const;
  void review(Context& context, Lodger& lodger);
  void review_touched(Context& context);
  void hand_back(Context& context);
  void note_sighting(const Traveller& traveller);
  void limit_memory(Context& context);
  void make_rounds(Context& context);
  void use_cores(Context& context);
  void start_tasks(Context& context);
  void retire_if_idle(Context& context);

  Grant charter_;
  Lodgers lodgers_;
  Wards wards_{charter_};
  Rooms rooms_{charter_};
  Tenancy tenancy_{charter_};
  Guide guide_{charter_, lodgers_};
  PostOffice post_{charter_, lodgers_, wards_};
  Turns turns_{charter_, lodgers_, rooms_, post_, guide_, tenancy_};
  std::map<Address, Claim> task_agents_;
  /// What the bases of the agents that have been here said last, by ward.
  std::map<std::uint64_t, Standing> standings_;
  /// By base, and then by ward and clone.
  std::map<NodeId, std::map<std::pair<std::uint64_t, std::uint64_t>, Whereabouts>> sighted_;
  /// Held for one `settle`, so that their bill is home before their result.
  std::vector<Traveller> returning_;
  /// Set once the node has told it to leave.
  std::optional<Vacate> notice_;
  Instant rounds_at_;
  Instant busy_at_;
};

}  // namespace souk
