// Keeps an agent registered with the router and standby of the cluster above it.
#pragma once

#include "agents/protocol/routing_protocol.hpp"
#include "platform/container/context.hpp"
#include "routing/election.hpp"

namespace souk {

class Registrar {
 public:
  /// `depth` is that of the cluster whose routers to register with.
  explicit Registrar(std::size_t depth) : depth_(depth) {}

  /// For `settle`. True if the caller should now call `renew`.
  bool is_due(Context& context);
  void renew(Context& context, const Register& registration);
  /// Brings the next renewal forward, though never to sooner than a short while after the last.
  void note_change();
  void on_registered(const Address& router) { election_.note_answer(router.node); }
  void pass_up(Context& context, const Seek& seek) const;

 private:
  void rank_candidates(const Roster& roster);

  std::size_t depth_;
  Election election_;
  std::uint64_t roster_digest_ = 0;
  std::vector<NodeId> asked_;
  Instant renewed_at_;
  Instant renew_at_;
  bool changed_ = false;
};

}  // namespace souk
