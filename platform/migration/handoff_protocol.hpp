// Messages between containers that hand over a durable agent.
#pragma once

#include "platform/container/records.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// One attempt to move one agent. `attempt` is drawn at random.
struct HandoffId {
  AgentId agent;
  std::uint32_t hops = 0;
  std::uint64_t attempt = 0;

  SOUK_FIELDS(agent, hops, attempt)
  bool operator==(const HandoffId&) const = default;
};

/// Phase one. Pages go one at a time, and the last carries the agent's state.
struct HandoffPage {
  HandoffId id;
  std::uint64_t number = 0;
  std::vector<Write> changes;
  std::optional<PackedAgent> agent;

  SOUK_MESSAGE(HandoffPage, id, number, changes, agent)
};

struct HandoffPageStored {
  HandoffId id;
  std::uint64_t number = 0;

  SOUK_MESSAGE(HandoffPageStored, id, number)
};

/// Phase two: the sender has given the agent up, on disk. Repeated until it is answered.
struct HandoffCommit {
  HandoffId id;

  SOUK_MESSAGE(HandoffCommit, id)
};

struct HandoffDone {
  HandoffId id;

  SOUK_MESSAGE(HandoffDone, id)
};

}  // namespace souk
