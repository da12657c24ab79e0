// Asks every node how it is, for listings and explanations. Nothing that starts a task waits for it.
#pragma once

#include <map>
#include <set>

#include "agents/protocol/node_protocol.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class CensusAgent final : public Agent {
 public:
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  struct Poll {
    Address asker;
    std::uint64_t subject = 0;
    Instant began;
    std::set<NodeId> awaited;
    std::map<NodeId, NodeReport> reports;
  };
  struct Remembered {
    Census census;
    Instant until;
  };

  void on(Context& context, const Address& from, const TakeCensus& question);
  void on(Context& context, const Address& from, NodeReport report);
  static void on(Context& context, const Address& from, const AskRoster& question);
  Instant deadline(const Poll& poll) const;
  void conclude(Context& context, Poll& poll);

  std::map<std::uint64_t, Poll> polls_;
  /// They missed the last poll, so the next waits only briefly for them.
  std::set<NodeId> silent_;
  std::map<NodeId, NodeReport> last_reports_;
  std::map<std::uint64_t, Remembered> remembered_;
};

}  // namespace souk
