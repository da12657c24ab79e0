// An agent: state and handlers, with no I/O of its own.
#pragma once

#include "platform/container/context.hpp"

namespace souk {

class Agent {
 public:
  virtual ~Agent() = default;

  /// Called first, each time the agent is made, arrives or is loaded from disk.
  virtual void start(Context& /*context*/) {}
  virtual void receive(Context& context, const Envelope& envelope) = 0;
  /// Called once the mail in hand has been received, and when a time given to `wake_at` comes.
  virtual void settle(Context& /*context*/) {}
  /// Everything that was in that node's memory is gone, as may be mail that was on its way there.
  virtual void on_restart_of(Context& /*context*/, NodeId /*node*/) {}

  /// Needed only by agents that move or are durable.
  virtual Archive state() const { return {}; }
  /// A dormant agent is dropped from memory, and brought back when mail comes.
  virtual bool is_dormant() const { return false; }
  /// A few words for listings.
  virtual std::string remark() const { return {}; }
};

}  // namespace souk
