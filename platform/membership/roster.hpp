// The nodes and people admitted to this grid, and the invitations that this node has open.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/core/address.hpp"
#include "platform/core/time.hpp"
#include "platform/membership/person.hpp"

namespace souk {

/// A CURVE key in Z85.
using KeyText = std::string;
inline constexpr std::size_t key_length = 40;

NodeId node_id_of(const KeyText& public_key);

/// How to dial a node.
struct Contact {
  KeyText key;
  /// ZeroMQ endpoints that other hosts can use. None if the node can only dial out.
  std::vector<std::string> endpoints;
  /// An endpoint that can work only on the host of this name.
  std::string loopback;
  std::string host;

  SOUK_FIELDS(key, endpoints, loopback, host)
  bool operator==(const Contact&) const = default;

  std::vector<std::string> endpoints_from(const std::string& own_host) const;
};

/// Names a node that a batch job runs, by the node that submitted the job.
struct PilotMark {
  NodeId gateway{};
  std::uint64_t number = 0;

  SOUK_FIELDS(gateway, number)
  bool operator==(const PilotMark&) const = default;
};

struct Member {
  Contact contact;
  std::string name;
  /// A path that the layers above group nodes by.
  std::string group;
  /// The node that relays to this one when it cannot be dialled.
  NodeId gateway{};
  /// The order of joining.
  std::uint64_t seniority = 0;
  /// Raised by the node itself when it changes its entry.
  std::uint64_t revision = 0;
  bool removed = false;

  std::string owner = founding_account;
  /// The cores that it has on sale.
  std::uint32_t cores = 0;
  /// The member with the highest, or else the eldest, keeps what the grid has only one of.
  std::uint64_t tenure = 0;
  /// Of one of its cores, as it has measured that; 0 until it has.
  double speed = 0;
  /// It will stop by itself, so nothing that must last is left with it.
  bool is_transient = false;
  /// It has done so, and is not missed.
  bool away = false;
  std::optional<PilotMark> pilot;
  /// Its pilots with lower numbers are gone, and rosters drop them for good.
  std::uint64_t pilots_forgotten = 0;
  SOUK_FIELDS(contact, name, group, gateway, seniority, revision, removed, owner, cores, tenure, speed,
              is_transient, away, pilot, pilots_forgotten)
  bool operator==(const Member&) const = default;

  /// Lower is better for any role that others depend on: first those that can be dialled, then the oldest.
  std::pair<bool, std::uint64_t> rank() const { return {contact.endpoints.empty(), seniority}; }
};

struct OpenInvitation {
  KeyText key;
  std::uint32_t uses = 1;
  WallTime expires;
  /// Whose nodes or logins it admits.
  std::string account = founding_account;
  /// Whether it admits logins. It then admits no node, since nodes are trusted with everything.
  bool is_personal = false;
  std::string issuer = founding_account;
  /// Set if it is for that pilot, which needs no administrator's word.
  std::optional<PilotMark> pilot;

  SOUK_FIELDS(key, uses, expires, account, is_personal, issuer, pilot)
};

class Roster {
 public:
  explicit Roster(NodeId self) : self_(self) {}

  /// The same members, as another of them knows them.
  Roster copy_for(NodeId node) const;

  NodeId self() const { return self_; }
  const Member& own() const { return members_->at(self_); }
  /// Removed nodes stay, so that word of their removal spreads and their jobs keep their names.
  const std::map<NodeId, Member>& members() const { return *members_; }
  /// Everyone who has not been removed and is not away, this node included, by rank. It lasts until the next
  /// `merge`.
  const std::vector<NodeId>& current() const;
  const Member* find(NodeId node) const;
  /// Prefers a current member to a removed one of that name.
  const Member* find(const std::string& name) const;
  std::string name_of(NodeId node) const;
  bool is_removed(NodeId node) const;
  /// The same on two nodes if their rosters are.
  std::uint64_t digest() const { return digest_; }

  /// Takes the entry if it is newer than the one held, and says whether it was.
  bool merge(const Member& member);
  /// The keys of the pilots that merging that entry would drop.
  std::vector<KeyText> pilots_forgotten_by(const Member& gateway) const;

  /// Revoked accounts stay. The founding account is there from the start.
  const std::map<std::string, Person>& people() const { return people_; }
  const Person* person(const std::string& name) const;
  /// Says whether the entry held has changed.
  bool merge(const Person& person);
  /// The account that made a call. Null for an agent's address, or for an account not heard of yet.
  const Person* caller(const Address& sender) const;
  /// The account, revoked or not, that has that key among its logins.
  const Person* holder_of(const KeyText& key) const;
  bool is_revoked(const std::string& account) const;
  /// If changes on two nodes at once have left no administrator, the first node's owner stands in.
  bool is_admin(const std::string& account) const;

  bool admits_node(const KeyText& key) const;
  bool admits_login(const KeyText& key) const;
  bool admits_guest(const KeyText& key, WallTime now) const;
  std::map<KeyText, OpenInvitation>& invitations() { return invitations_; }

 private:
  NodeId self_;
  /// Copies share their entries until one changes, since a large grid has megabytes of them.
  std::shared_ptr<std::map<NodeId, Member>> members_ = std::make_shared<std::map<NodeId, Member>>();
  mutable std::shared_ptr<const std::vector<NodeId>> current_;
  std::map<std::string, Person> people_{{founding_account, {.name = founding_account, .admin = true}}};
  std::map<KeyText, OpenInvitation> invitations_;
  std::uint64_t digest_ = 0;
};

}  // namespace souk
