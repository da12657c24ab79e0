// Messages about who belongs to the grid.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/core/version.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/membership/roster.hpp"

namespace souk {

inline constexpr const char* spent_invitation =
    "the invitation is used up or has expired; get a new one with `souk invite`";

/// From a client, which keeps the invitation's secret key to itself. Answered by Members: this node alone.
struct Invite {
  KeyText key;
  std::uint32_t uses = 1;
  Duration valid_for{};
  /// The account that it is for, which is made if need be. Without one it admits the caller's own nodes.
  std::optional<std::string> account;
  std::optional<std::string> unix_login;
  /// Whether it admits that account's nodes, and not its logins.
  bool for_node = false;

  SOUK_MESSAGE(Invite, key, uses, valid_for, account, unix_login, for_node)
};

/// The holder of an invitation may send only this, or LogIn. Answered by Members.
struct Join {
  std::uint32_t protocol = protocol_version;
  Member member;
  /// Lets the grid add a number to a name that is taken.
  bool may_rename = false;
  /// Filled in by the receiver, from the connection.
  KeyText presented_key;

  SOUK_MESSAGE(Join, protocol, member, may_rename, presented_key)
};

/// Adds a key to the invitation's account. Answered by Members, with no other account.
struct LogIn {
  std::uint32_t protocol = protocol_version;
  KeyText key;
  /// Filled in by the receiver, from the connection.
  KeyText presented_key;

  SOUK_MESSAGE(LogIn, protocol, key, presented_key)
};

struct Members {
  std::vector<Member> members;
  /// Asks for the entries that the receiver has and the sender lacks.
  bool wants_reply = false;
  std::vector<Person> people;

  SOUK_MESSAGE(Members, members, wants_reply, people)
};

/// From a node that cannot be dialled, to its gateway or to a node that could become that, and back.
struct Knock {
  bool is_answer = false;
  SOUK_MESSAGE(Knock, is_answer)
};

struct RosterDigest {
  std::uint64_t digest = 0;

  SOUK_MESSAGE(RosterDigest, digest)
};

/// From a local agent: raises this node's tenure to that.
struct DeclareTenure {
  std::uint64_t tenure = 0;
  SOUK_MESSAGE(DeclareTenure, tenure)
};

/// To the node's own membership agent.
struct DeclareSpeed {
  double speed = 0;
  SOUK_MESSAGE(DeclareSpeed, speed)
};

/// From a local agent: this node is stopping of its own accord.
struct DeclareAway {
  /// Its key goes with it.
  bool for_good = false;
  SOUK_MESSAGE(DeclareAway, for_good)
};

/// From a local agent: opens an invitation for one pilot, which will belong to this node's owner.
struct InvitePilot {
  KeyText key;
  std::uint64_t number = 0;
  SOUK_MESSAGE(InvitePilot, key, number)
};

/// From a local agent: of this node's pilots so far, only these may be or become members.
struct KeepPilots {
  std::set<std::uint64_t> kept;
  std::uint64_t next_number = 0;
  SOUK_MESSAGE(KeepPilots, kept, next_number)
};

struct RemoveMember {
  NodeId node{};

  SOUK_MESSAGE(RemoveMember, node)
};

/// Answered by Members: every account, and no node.
struct AskPeople {
  SOUK_MESSAGE(AskPeople)
};

inline Refusal no_such_account(const std::string& name) {
  return {true, "there is no account named '" + name.substr(0, 80) + "'; see `souk accounts`"};
}

inline Refusal revoked_login(const std::string& account) {
  return {false, "account " + account + " has been revoked; ask an administrator for a new invitation"};
}

/// Answered by Agreed. What is not given stays as it is.
struct ChangeAccount {
  std::string name;
  std::optional<bool> admin;
  std::optional<std::string> unix_login;
  std::optional<Bytes> standing;

  SOUK_MESSAGE(ChangeAccount, name, admin, unix_login, standing)
};

/// Answered by Agreed. The account's nodes are removed with it, since a node's key opens everything.
struct RevokeAccount {
  std::string name;

  SOUK_MESSAGE(RevokeAccount, name)
};

/// From the one local agent that wants AccountRevoked.
struct WatchRevocations {
  SOUK_MESSAGE(WatchRevocations)
};

/// Sent once a revocation is on disk.
struct AccountRevoked {
  SOUK_MESSAGE(AccountRevoked)
};

}  // namespace souk
