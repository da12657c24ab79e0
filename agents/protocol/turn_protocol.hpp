// What a node and a guest process tell each other. The process keeps nothing: each turn brings an agent's
// state and events, and returns its new state and effects.
#pragma once

#include <map>

#include "include/souk/agent_abi.hpp"
#include "platform/core/time.hpp"
#include "platform/delivery/envelope.hpp"
#include "routing/summary.hpp"

namespace souk {

/// Given to this program, with a library, it makes a guest process.
inline constexpr const char* guest_process_flag = "--guest-process";
/// Turns are cut short after this long, so that mail, moves and other agents need not wait.
inline constexpr Duration turn_slice = 20ms;
/// Of an agent's state, mail and output together.
inline constexpr std::size_t max_guest_bytes = 16 << 20;

namespace agent_abi {
constexpr EventKind last_of(EventKind /*any*/) { return EventKind::missing; }
}  // namespace agent_abi

struct GuestName {
  NodeId origin{};
  std::uint64_t job = 0;
  /// Its number, and not its index.
  std::uint64_t task = 0;
  std::uint64_t clone = 0;
  SOUK_FIELDS(origin, job, task, clone)
  auto operator<=>(const GuestName&) const = default;
};

struct GuestQuote {
  std::string node;
  double price = 0;
  std::uint32_t cores = 0;
  SOUK_FIELDS(node, price, cores)
};

struct GuestEvent {
  agent_abi::EventKind kind{};
  GuestName who;
  Bytes topic;
  Bytes body;
  std::vector<Bytes> words;
  std::vector<GuestQuote> quotes;
  SOUK_FIELDS(kind, who, topic, body, words, quotes)
};

struct GuestMarket {
  double price = 0;
  double floor = 0;
  double rivals = 0;
  double limit = 0;
  std::uint32_t cores = 0;
  SOUK_FIELDS(price, floor, rivals, limit, cores)
};

struct GuestTurn {
  GuestName name;
  std::uint64_t hops = 0;
  /// Nothing before the first turn.
  std::optional<Bytes> state;
  std::vector<GuestEvent> events;
  bool may_step = true;
  SOUK_FIELDS(name, hops, state, events, may_step)
};

/// Answered by TurnsTaken.
struct TakeTurns {
  std::string node;
  GuestMarket market;
  std::vector<GuestTurn> turns;
  SOUK_MESSAGE(TakeTurns, node, market, turns)
};

struct Letter {
  Bytes topic;
  Bytes body;
  SOUK_FIELDS(topic, body)
};

struct GuestMove {
  Labels labels;
  double max_price = 0;
  /// Back to where a checkpoint fetched it from, which the agent need not hear of.
  bool is_return = false;
  SOUK_FIELDS(labels, max_price, is_return)
};

/// What an agent waits for, and what it offers.
struct GuestWishes {
  std::optional<GuestMove> move;
  std::optional<Duration> wake_after;
  bool prices = false;
  /// With the patience for each.
  std::map<std::string, Duration> sought;
  std::vector<std::string> services;
  SOUK_FIELDS(move, wake_after, prices, sought, services)
};

struct TurnResult {
  Bytes state;
  std::uint64_t events_read = 0;
  bool wants_step = true;
  Bytes output;
  std::optional<int> exit_code;
  std::string failure;
  GuestWishes wishes;
  std::vector<std::pair<GuestName, Letter>> letters;
  /// Their states, by their numbers.
  std::map<std::uint64_t, Bytes> clones;
  std::optional<double> bid;
  Duration run_time{};
  Duration cpu_time{};
  /// What it has added to its files, by their paths.
  std::map<std::string, Bytes> files;
  SOUK_FIELDS(state, events_read, wants_step, output, exit_code, failure, wishes, letters, clones, bid,
              run_time, cpu_time, files)
};

/// For the first turns, as many as fitted in the slice. The process opens with an empty one.
struct TurnsTaken {
  std::vector<TurnResult> results;
  std::uint64_t max_rss = 0;
  SOUK_MESSAGE(TurnsTaken, results, max_rss)
};

}  // namespace souk
