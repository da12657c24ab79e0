// An account as the grid's roster has it: who may act under its name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/codec/digest.hpp"
#include "platform/core/address.hpp"

namespace souk {

/// The account of whoever started the grid.
inline constexpr const char* founding_account = "owner";

struct Person {
  std::string name;
  /// The public keys of its logins, sorted.
  std::vector<std::string> keys;
  /// The Unix user that a root node runs its tasks as; empty for none.
  std::string unix_login;
  bool admin = false;
  bool revoked = false;
  /// What the layers above keep about it.
  Bytes standing;
  /// Raised with each change to `unix_login`, `admin` or `standing`.
  std::uint64_t revision = 0;
  /// Raised when a revoked account is invited again, which leaves its keys behind.
  std::uint64_t generation = 0;
  SOUK_FIELDS(name, keys, unix_login, admin, revoked, standing, revision, generation)
  bool operator==(const Person&) const = default;
};

/// Two nodes' entries for one account as one, the same in any order. It has the keys and revocation of both.
Person reconcile(const Person& one, const Person& other);

/// Why that cannot name an account or a Unix user, to follow the option or word that gave it. Empty if it
/// can.
std::string objection_to_user_name(std::string_view name);

/// The address under which a call by that account goes about the grid.
inline Address caller_address(NodeId node, std::uint64_t call, const std::string& account) {
  return {node, {kinds::client, node, call, digest(account)}};
}

/// Agents act for everyone, and a caller for its own account alone.
inline bool acts_for(const Address& sender, const std::string& account) {
  return sender.agent.kind != kinds::client || sender.agent.child == digest(account);
}

}  // namespace souk
