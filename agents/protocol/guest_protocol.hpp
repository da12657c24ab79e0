// How the agents that users write are started, moved, watched and written to. See docs/architecture.md.
#pragma once

#include <set>

#include "agents/job/task_result.hpp"
#include "agents/protocol/grant_protocol.hpp"
#include "agents/protocol/turn_protocol.hpp"
#include "platform/content/content_protocol.hpp"

namespace souk {

namespace kinds {
inline constexpr Kind guest_host{40};
inline constexpr Kind service_directory{41};
}  // namespace kinds

/// The command of an agent's job is this word, the library's name among the inputs, and the arguments.
inline constexpr const char* agent_word = "--agent";

/// A job's agents share their hosts, and are named by their task's number alone.
inline constexpr const char* second_agent_step =
    "only one step of a workflow may be an agent; make it an array, or submit the other with --after";

inline bool runs_agent(const Recipe& recipe) {
  return recipe.command.size() > 1 && recipe.command.front() == agent_word;
}

/// The host of a job's agents on a node. `member` is any agent of that job.
inline Address guest_host_at(NodeId node, const AgentId& member) {
  return {node, {kinds::guest_host, member.origin, member.serial}};
}
inline JobId job_of_guest(const GuestName& name) { return job_id(name.origin, name.job); }

/// All that a listing needs to know of a host.
struct HostState {
  static constexpr std::uint32_t state_version = 1;

  std::string account;
  SOUK_FIELDS(account)
};

/// All that it takes to run a job's agents: a grant of no tasks.
struct Charter {
  Grant grant;
  SOUK_MESSAGE(Charter, grant)
};

struct AskCharter {
  SOUK_MESSAGE(AskCharter)
};

/// From a task agent, in place of StartProcess. The rest of the run follows the process protocol.
struct StartGuest {
  std::uint64_t run = 0;
  std::uint64_t task = 0;
  std::uint32_t attempt = 0;
  std::vector<Bytes> arguments;
  /// Zero stands for none.
  Duration time_limit{};
  std::uint64_t checkpoint_size = 0;
  SOUK_MESSAGE(StartGuest, run, task, attempt, arguments, time_limit, checkpoint_size)
};

/// To the task agent just before ProcessEnded, if the agent has moved or has written files.
struct GuestLegacy {
  std::uint64_t run = 0;
  Roaming roaming;
  WrittenFiles files;
  SOUK_MESSAGE(GuestLegacy, run, roaming, files)
};

/// Letters that have no receipt yet, numbered from `first`.
struct SentLetters {
  std::uint64_t first = 0;
  std::vector<Letter> letters;
  SOUK_FIELDS(first, letters)
};

struct ReceivedLetters {
  /// The sender's.
  std::uint32_t attempt = 0;
  std::uint64_t next = 0;
  std::map<std::uint64_t, Letter> early;
  SOUK_FIELDS(attempt, next, early)
};

struct Mailbag {
  /// For its next turn.
  std::vector<GuestEvent> events;
  std::map<GuestName, SentLetters> sent;
  std::map<GuestName, ReceivedLetters> received;
  SOUK_FIELDS(events, sent, received)
};

/// Where an agent was seen. A later attempt, or more hops, is newer.
struct Whereabouts {
  GuestName name;
  NodeId node{};
  std::uint32_t attempt = 0;
  std::uint64_t hops = 0;
  SOUK_FIELDS(name, node, attempt, hops)
};

/// From a client to a host. Answered by GuestList: the agents whose tasks started on that node.
struct ListGuests {
  SOUK_MESSAGE(ListGuests)
};

struct GuestList {
  std::vector<Whereabouts> guests;
  SOUK_MESSAGE(GuestList, guests)
};

/// A user's agent, as it travels and is checkpointed.
struct Traveller {
  Whereabouts place;
  std::string account;
  /// The node of its task agent, and the number of its task's run there.
  NodeId base{};
  std::uint64_t ward = 0;
  std::optional<Bytes> state;
  bool wants_step = false;
  bool has_chosen_node = false;
  GuestWishes wishes;
  Mailbag mail;
  /// These three count from the last checkpoint.
  Bytes output;
  std::vector<std::uint64_t> clones;
  ProcessResult result;
  bool has_ended = false;
  Duration time_limit{};
  /// As it leaves: for how long it has not heard from its base.
  Duration unconfirmed{};
  WrittenFiles files;
  SOUK_FIELDS(place, account, base, ward, state, wants_step, has_chosen_node, wishes, mail, output, clones,
              result, has_ended, time_limit, unconfirmed, files)
};

struct GuestArrival {
  Traveller traveller;
  SOUK_MESSAGE(GuestArrival, traveller)
};

/// To its base: it has ended, or was called back.
struct GuestReturn {
  Traveller traveller;
  SOUK_MESSAGE(GuestReturn, traveller)
};

/// To a base: its agents that have been on the sender's node since the last time, with their wards.
struct Sightings {
  std::vector<std::pair<std::uint64_t, Whereabouts>> seen;
  SOUK_MESSAGE(Sightings, seen)
};

enum class Summons : std::uint8_t { none, come_back, end };
constexpr Summons last_of(Summons /*any*/) { return Summons::end; }

/// The answer to Sightings.
struct Summonses {
  std::map<std::uint64_t, Summons> by_ward;
  SOUK_MESSAGE(Summonses, by_ward)
};

/// Letters, or a receipt for them, on the way to a user's agent.
struct Parcel {
  enum class Content : std::uint8_t { letters, receipt, notice_of_absence };

  Content content = Content::letters;
  GuestName to;
  Whereabouts from;
  std::string account;
  /// Of the agent that wrote the letters.
  std::uint32_t attempt = 0;
  /// The number of the first letter that has no receipt, and of the first here.
  std::uint64_t unreceipted = 0;
  std::uint64_t first = 0;
  std::vector<Letter> letters;
  std::uint32_t forwards = 0;
  bool has_been_home = false;
  SOUK_MESSAGE(Parcel, content, to, from, account, attempt, unreceipted, first, letters, forwards,
               has_been_home)

  Parcel answer(Content kind) const { return {kind, from.name, {to}, account, attempt}; }
};
constexpr Parcel::Content last_of(Parcel::Content /*any*/) { return Parcel::Content::notice_of_absence; }

/// From a host to its job's home: what it has been charged since the last one. Answered by HostTerms.
struct HostBill {
  Bill growth;
  bool is_bidding = false;
  SOUK_MESSAGE(HostBill, growth, is_bidding)
};

/// Its limits count from the bill that it answers.
struct HostTerms {
  Terms terms;
  SOUK_MESSAGE(HostTerms, terms)
};

/// A node that has a service carries this label, with no value. No user's label starts with `=`.
inline std::string service_label(const std::string& account, const std::string& service) {
  return '=' + account + '=' + service;
}
inline bool is_service_label(const Labels::value_type& label) { return label.first.starts_with('='); }

/// To the node's directory.
struct ListService {
  std::string label;
  GuestName provider;
  bool is_here = true;
  SOUK_MESSAGE(ListService, label, provider, is_here)
};

/// From the directory to the resource agent.
struct ShowService {
  std::string label;
  bool is_here = true;
  SOUK_MESSAGE(ShowService, label, is_here)
};

/// To a directory. Answered by ServiceProvider, if there is one.
struct AskProvider {
  std::uint64_t token = 0;
  std::string label;
  SOUK_MESSAGE(AskProvider, token, label)
};

struct ServiceProvider {
  std::uint64_t token = 0;
  GuestName provider;
  SOUK_MESSAGE(ServiceProvider, token, provider)
};

}  // namespace souk
