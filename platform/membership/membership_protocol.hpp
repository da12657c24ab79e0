// Messages about who belongs to the grid.
#pragma once

#include "platform/core/version.hpp"
#include "platform/delivery/envelope.hpp"
#include "platform/membership/roster.hpp"

namespace souk {

/// From a client, which keeps the invitation's secret key to itself. Answered by Members: this node alone.
struct Invite {
  KeyText key;
  std::uint32_t uses = 1;
  Duration valid_for{};

  SOUK_MESSAGE(Invite, key, uses, valid_for)
};

/// The only thing that the holder of an invitation may send. Answered by Members.
struct Join {
  std::uint32_t protocol = protocol_version;
  Member member;
  /// Lets the grid add a number to a name that is taken.
  bool may_rename = false;
  /// Filled in by the receiver, from the connection.
  KeyText presented_key;

  SOUK_MESSAGE(Join, protocol, member, may_rename, presented_key)
};

struct Members {
  std::vector<Member> members;
  /// Asks for the entries that the receiver has and the sender lacks.
  bool wants_reply = false;

  SOUK_MESSAGE(Members, members, wants_reply)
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

struct RemoveMember {
  NodeId node{};

  SOUK_MESSAGE(RemoveMember, node)
};

}  // namespace souk
