// Finds out, and remembers for a while, whether this node sees the directory and paths that a job needs,
// and can keep the tasks of a guest apart.
#pragma once

#include <map>
#include <optional>

#include "agents/protocol/market_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class PathChecks {
 public:
  /// What is wrong, or an empty string; nothing while the first check is under way.
  std::optional<std::string> problem(Context& context, const Needs& needs, NodeId asker);
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void expire(Instant now);

 private:
  struct Check {
    CheckPaths request;
    NodeId witness{};
    std::optional<std::string> problem;
    /// What stands if no marker can be planted.
    std::string doubt;
    Instant repeat_at;
    Duration trust = 1s;
  };

  void on(Context& context, const Address& from, const PathsChecked& answer);
  void on(Context& context, const Address& from, const AskForMarker& question);
  void on(Context& context, const Address& from, const MarkerPlanted& answer);

  /// By a digest of the request, which is also its token.
  std::map<std::uint64_t, Check> checks_;
  /// The nodes that wait for a marker from this one.
  std::multimap<std::uint64_t, Address> askers_;
};

}  // namespace souk
