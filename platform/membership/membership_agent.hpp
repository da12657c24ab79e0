// Admits invited nodes, and keeps this node's roster in step with the others.
#pragma once

#include "platform/container/agent.hpp"
#include "platform/membership/membership_protocol.hpp"

namespace souk {

inline constexpr std::size_t max_grid_size = 50'000;

/// The roster as it was last committed. It has no members on a node that has never run.
Roster load_roster(const StoreReader& store, NodeId self);
Write member_record(NodeId self, const Member& member);

class MembershipAgent final : public Agent {
 public:
  explicit MembershipAgent(Roster& roster) : roster_(roster), declared_(roster.own()) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  void on(Context& context, const Address& from, const Invite& invite);
  void on(Context& context, const Address& from, Join join);
  void on(Context& context, const Address& from, const Members& update);
  void on(Context& context, const Address& from, const RosterDigest& theirs);
  void on(Context& context, const Address& from, const RemoveMember& order);

  void on(Context& context, const Address& from, const Knock& knock);
  void on(Context& context, const Address& from, const DeclareTenure& claim);
  void keep_gateway(Context& context);
  std::optional<Refusal> check(Context& context, Join& join) const;
  void use_invitation(Context& context, const KeyText& key);
  void adopt(Context& context, const Member& member);
  void announce(Context& context, const Member& member);
  Members everyone() const;

  Roster& roster_;
  /// This node's entry as this incarnation set it.
  Member declared_;
  Instant compare_at_;
  Instant gateway_heard_at_;
  std::size_t next_to_knock_ = 0;
};

}  // namespace souk
