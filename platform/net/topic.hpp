// A ZeroMQ topic that any SUB socket can read, as a service for one agent.
#pragma once

#include <memory>

#include "platform/core/poller.hpp"
#include "platform/net/topic_protocol.hpp"

namespace souk {

class PolledSocket;

class Topic final : public Service {
 public:
  /// `publisher` is told of every subscription.
  Topic(const std::string& endpoint, const Address& publisher, Poller& poller, Mailbox& mailbox);
  ~Topic() override;

  void handle(const Envelope& envelope) override;

 private:
  std::unique_ptr<PolledSocket> socket_;
  std::uint64_t subscriptions_ = 0;
};

}  // namespace souk
