// A client's subscription to the grid's events, by its own node or by a login.
#pragma once

#include "agents/protocol/event_protocol.hpp"
#include "tools/cli/json_output.hpp"

namespace souk {

class EventFeed {
 public:
  EventFeed(Connection& connection, std::string prefix)
      : connection_(connection), prefix_(std::move(prefix)) {}

  /// What has happened since the last call or, at first, how things are. It waits up to half a second for
  /// news. Throws Error if the grid does not answer, and may then be called again.
  GridEvents next();
  /// As `next`, but it waits out an outage, and says so once. It gives up only if the client's own node
  /// stops.
  GridEvents next_in_spite_of_outages();
  /// Has the next call say again how things are.
  void rewind() { cursor_ = {}; }

 private:
  Connection& connection_;
  std::string prefix_;
  EventCursor cursor_;
  Instant ask_at_;
};

inline Json fields_of(const GridEvent& event) { return Json::from_msgpack(event.payload); }

}  // namespace souk
