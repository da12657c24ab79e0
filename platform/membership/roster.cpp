#include "platform/membership/roster.hpp"

#include <algorithm>
#include <tuple>

#include "platform/codec/digest.hpp"
#include "platform/codec/pack.hpp"

namespace souk {
namespace {

/// Leaves out the fields that a later release may add, so that mixed releases agree.
std::uint64_t digest_of(const Member& member) {
  return digest(pack(std::pair(member.contact.key, std::pair(member.revision, member.removed))));
}

std::uint64_t digest_of(const Person& person) { return digest(pack(person)); }

}  // namespace

NodeId node_id_of(const KeyText& public_key) { return NodeId{digest(public_key)}; }

std::vector<std::string> Contact::endpoints_from(const std::string& own_host) const {
  std::vector<std::string> usable = endpoints;
  if (!loopback.empty() && host == own_host) usable.insert(usable.begin(), loopback);
  return usable;
}

Roster Roster::copy_for(NodeId node) const {
  Roster copy(node);
  copy.members_ = members_;
  copy.people_ = people_;
  copy.digest_ = digest_;
  current();
  copy.current_ = current_;
  return copy;
}

const std::vector<NodeId>& Roster::current() const {
  if (current_) return *current_;
  std::vector<NodeId> nodes;
  for (const auto& [node, member] : *members_) {
    if (!member.removed && !member.away) nodes.push_back(node);
  }
  std::ranges::stable_sort(nodes, {}, [&](NodeId node) { return find(node)->rank(); });
  current_ = std::make_shared<const std::vector<NodeId>>(std::move(nodes));
  return *current_;
}

const Member* Roster::find(NodeId node) const {
  const auto found = members_->find(node);
  return found == members_->end() ? nullptr : &found->second;
}

const Member* Roster::find(const std::string& name) const {
  const Member* best = nullptr;
  for (const auto& [node, member] : *members_) {
    if (member.name == name && (best == nullptr || best->removed)) best = &member;
  }
  return best;
}

std::string Roster::name_of(NodeId node) const {
  const Member* member = find(node);
  return member != nullptr ? member->name : "unknown";
}

bool Roster::is_removed(NodeId node) const {
  const Member* member = find(node);
  return member != nullptr && member->removed;
}

std::vector<KeyText> Roster::pilots_forgotten_by(const Member& gateway) const {
  std::vector<KeyText> keys;
  if (gateway.pilots_forgotten == 0) return keys;
  const NodeId owner = node_id_of(gateway.contact.key);
  for (const auto& [node, member] : *members_) {
    const auto& pilot = member.pilot;
    if (pilot && pilot->gateway == owner && pilot->number < gateway.pilots_forgotten && node != self_)
      keys.push_back(member.contact.key);
  }
  return keys;
}

bool Roster::merge(const Member& member) {
  const NodeId node = node_id_of(member.contact.key);
  const Member* gateway = member.pilot && node != self_ ? find(member.pilot->gateway) : nullptr;
  if (gateway != nullptr && member.pilot->number < gateway->pilots_forgotten) return false;
  if (const Member* held = find(node)) {
    if (std::tie(member.removed, member.revision) <= std::tie(held->removed, held->revision)) return false;
    digest_ ^= digest_of(*held);
  }
  if (members_.use_count() > 1) members_ = std::make_shared<std::map<NodeId, Member>>(*members_);
  members_->insert_or_assign(node, member);
  current_.reset();
  digest_ ^= digest_of(member);
  for (const KeyText& key : pilots_forgotten_by(member))
    digest_ ^= digest_of(members_->extract(node_id_of(key)).mapped());
  return true;
}

const Person* Roster::person(const std::string& name) const {
  const auto found = people_.find(name);
  return found == people_.end() ? nullptr : &found->second;
}

bool Roster::merge(const Person& person) {
  const auto [held, is_new] = people_.try_emplace(person.name, person);
  if (!is_new) {
    Person both = reconcile(held->second, person);
    if (both == held->second) return false;
    digest_ ^= digest_of(held->second);
    held->second = std::move(both);
  }
  digest_ ^= digest_of(held->second);
  return true;
}

const Person* Roster::caller(const Address& sender) const {
  if (sender.agent.kind != kinds::client) return nullptr;
  for (const auto& [name, person] : people_) {
    if (acts_for(sender, name)) return &person;
  }
  return nullptr;
}

const Person* Roster::holder_of(const KeyText& key) const {
  for (const auto& [name, person] : people_) {
    if (std::ranges::binary_search(person.keys, key)) return &person;
  }
  return nullptr;
}

bool Roster::is_revoked(const std::string& account) const {
  const Person* held = person(account);
  return held != nullptr && held->revoked;
}

bool Roster::is_admin(const std::string& account) const {
  const auto administers = [](const auto& entry) { return entry.second.admin && !entry.second.revoked; };
  const auto held = people_.find(account);
  if (held == people_.end() || held->second.revoked) return false;
  return held->second.admin || (std::ranges::none_of(people_, administers) && !current().empty() &&
                                find(current().front())->owner == account);
}

bool Roster::admits_login(const KeyText& key) const {
  const Person* holder = holder_of(key);
  return holder != nullptr && !holder->revoked;
}

bool Roster::admits_node(const KeyText& key) const {
  const Member* member = find(node_id_of(key));
  return member != nullptr && !member->removed && member->contact.key == key;
}

bool Roster::admits_guest(const KeyText& key, WallTime now) const {
  const auto found = invitations_.find(key);
  return found != invitations_.end() && now < found->second.expires;
}

}  // namespace souk
