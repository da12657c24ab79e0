// Sends one request through the routers on a client's behalf, and reports the offers and how they were found.
#pragma once

#include "agents/protocol/routing_protocol.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class TracerAgent final : public Agent {
 public:
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  struct Open {
    Address asker;
    std::uint32_t reach = 0;
    Instant until;
    Traced found;
  };

  void on(Context& context, const Address& from, const Trace& question);
  void on(Context& context, const Address& from, Offer offer);

  std::map<std::uint64_t, Open> open_;
};

}  // namespace souk
