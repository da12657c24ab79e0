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
    if (!member.removed) nodes.push_back(node);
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

bool Roster::merge(const Member& member) {
  const NodeId node = node_id_of(member.contact.key);
  if (const Member* held = find(node)) {
    if (std::tie(member.removed, member.revision) <= std::tie(held->removed, held->revision)) return false;
    digest_ ^= digest_of(*held);
  }
  if (members_.use_count() > 1) members_ = std::make_shared<std::map<NodeId, Member>>(*members_);
  members_->insert_or_assign(node, member);
  current_.reset();
  digest_ ^= digest_of(member);
  return true;
}

const Person* Roster::person(const std::string& name) const {
  const auto found = people_.find(name);
  return found == people_.end() ? nullptr : &found->second;
}

bool Roster::merge(const Person& person) {
  const auto fingerprint = [](const Person& entry) {
    return entry.revision == 0 ? 0 : souk::digest(pack(entry));
  };
  Person& held = people_[person.name];
  if (std::pair(person.revision, fingerprint(person)) <= std::pair(held.revision, fingerprint(held)))
    return false;
  digest_ ^= fingerprint(held) ^ fingerprint(person);
  held = person;
  return true;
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
