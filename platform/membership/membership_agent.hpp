// Admits invited nodes and people, and keeps this node's roster in step with the others.
#pragma once

#include "platform/container/agent.hpp"
#include "platform/membership/administration.hpp"
#include "platform/membership/admissions.hpp"

namespace souk {

class MembershipAgent final : public Agent {
 public:
  explicit MembershipAgent(Roster& roster) : roster_(roster), keeper_(roster), declared_(roster.own()) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  void on(Context& context, const Address& from, const Members& update);
  void on(Context& context, const Address& from, const RosterDigest& theirs);
  void on(Context& context, const Address& from, const Knock& knock);
  void on(Context& context, const Address& from, const DeclareTenure& claim);
  void on(Context& context, const Address& from, const DeclareSpeed& measured);
  void on(Context& context, const Address& from, const DeclareAway& notice);
  void on(Context& context, const Address& from, const InvitePilot& order);
  void on(Context& context, const Address& from, const KeepPilots& order);
  void keep_gateway(Context& context);
  void redeclare(Context& context);

  const Roster& roster_;
  RosterKeeper keeper_;
  Admissions admissions_{keeper_};
  Administration administration_{keeper_};
  /// This node's entry as this incarnation set it.
  Member declared_;
  Instant compare_at_;
  Instant gateway_heard_at_;
  std::size_t next_to_knock_ = 0;
};

}  // namespace souk
