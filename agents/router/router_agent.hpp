// The router of one named cluster. All that it holds is soft state.
//
// A node has one for each depth at which others register with it. The depth is the agent's serial.
#pragma once

#include <optional>

#include "agents/router/registrar.hpp"
#include "agents/router/switchboard.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class RouterAgent final : public Agent {
 public:
  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  std::string remark() const override { return cluster_.empty() ? "whole grid" : cluster_; }

 private:
  std::string cluster_;
  Switchboard board_{{}};
  /// None at the top.
  std::optional<Registrar> registrar_;
  Instant expire_at_;
};

}  // namespace souk
