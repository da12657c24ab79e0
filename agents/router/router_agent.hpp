// The router of one cluster. It holds its members' summaries and forwards requests; all of it is soft state.
//
// A node has one for each depth at which others register with it. The depth is the agent's serial.
#pragma once

#include <map>
#include <optional>

#include "agents/router/registrar.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class RouterAgent final : public Agent {
 public:
  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  std::string remark() const override { return cluster_.empty() ? "whole grid" : cluster_; }

 private:
  /// A member node, or a cluster one level down.
  using BranchName = std::pair<std::string, NodeId>;
  struct Branch {
    Summary summary;
    /// A cluster has two: its router and its standby.
    std::map<Address, Instant> registered_at;
  };
  struct WaitingSeek {
    Seek seek;
    Instant since;
  };

  void on(Context& context, const Address& from, const Register& registration);
  void on(Context& context, const Address& from, Seek seek);
  void on(Context& /*context*/, const Address& from, const Registered& /*answer*/);
  static void pass_down(Context& context, const Branch& branch, Seek seek, std::uint32_t reach);
  void expire(Instant now);

  std::string cluster_;
  /// None at the top.
  std::optional<Registrar> registrar_;
  std::map<BranchName, Branch> branches_;
  /// Demand that a new or newly idle branch pulls.
  std::map<std::pair<Address, std::uint64_t>, WaitingSeek> waiting_;
  Instant expire_at_;
};

}  // namespace souk
