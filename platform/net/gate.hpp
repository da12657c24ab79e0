// Turns callers' questions into mail, and mail for callers into answers.
#pragma once

#include <memory>

#include "platform/core/poller.hpp"
#include "platform/membership/roster.hpp"
#include "platform/net/call.hpp"

namespace souk {

class PolledSocket;

class Gate final : public Service {
 public:
  /// Whoever can open `local_endpoint` is this node's owner.
  Gate(const std::string& local_endpoint, const Roster& roster, Poller& poller, Mailbox& mailbox);
  ~Gate() override;

  /// A call that came over the network, from the holder of `key`.
  void accept(PolledSocket& socket, std::string route, std::string_view bytes, const KeyText& key);
  void handle(const Envelope& envelope) override;

 private:
  struct Pending {
    PolledSocket* socket;
    std::string route;
    std::uint64_t number;
    Instant since;
  };

  const Roster& roster_;
  Mailbox& mailbox_;
  std::unique_ptr<PolledSocket> local_;
  std::map<std::uint64_t, Pending> pending_;
  /// Starts from the time, so that an answer to a call before a restart matches none after it.
  std::uint64_t serial_;
};

}  // namespace souk
