// The events on a node's topics, and how they are gathered. docs/dashboard.md has their schema.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"

namespace souk {

namespace kinds {
inline constexpr Kind witness{56};
}  // namespace kinds

/// A node tells those who watch it of changes no more often than this, and stops unless asked again in time.
inline constexpr Duration watch_news_interval = 250ms;
inline constexpr Duration watch_lifetime = 4s;

inline std::string name_of(NodeState state) {
  constexpr std::array names{"up", "draining", "drained", "lost"};
  return names.at(static_cast<std::size_t>(state));
}

/// Asks a witness for AgentMoves, for as long as WatchPrice asks for quotes.
struct WatchMoves {
  SOUK_MESSAGE(WatchMoves)
};

/// Agents of one kind and job that came from one node. A user's agent has the kind of its host.
struct AgentMove {
  Kind kind{};
  /// These two are left out of what is only counted.
  std::optional<JobId> job;
  std::optional<NodeId> from;
  std::string account;
  std::uint64_t count = 0;
  SOUK_FIELDS(kind, job, from, account, count)
};

/// What has arrived at the sender's node since the last one.
struct AgentMoves {
  std::vector<AgentMove> moves;
  SOUK_MESSAGE(AgentMoves, moves)
};

/// How far a reader has got. It means nothing to another ticker, or to one that has been idle since.
struct EventCursor {
  std::uint64_t run = 0;
  std::uint64_t position = 0;
  SOUK_FIELDS(run, position)
};

/// To the ticker. Answered by GridEvents, as soon as there are any.
struct AskEvents {
  /// Of the topics.
  std::string prefix;
  EventCursor after;
  Duration patience{};
  SOUK_MESSAGE(AskEvents, prefix, after, patience)
};

struct GridEvent {
  std::string topic;
  /// A MessagePack map with named keys.
  Bytes payload;
  SOUK_FIELDS(topic, payload)
};

struct GridEvents {
  EventCursor cursor;
  std::vector<GridEvent> events;
  /// For a reader that is new or may have missed a removal: the names of all nodes.
  std::optional<std::vector<std::string>> nodes;
  SOUK_MESSAGE(GridEvents, cursor, events, nodes)
};

}  // namespace souk
