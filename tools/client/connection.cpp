#include "tools/client/connection.hpp"

#include <fmt/format.h>

#include <fstream>
#include <thread>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"
#include "platform/net/listen_address.hpp"

namespace souk {
namespace {

constexpr Duration slice = 100ms;

pid_t require_node(const StateDirectory& directory) {
  if (const std::optional<pid_t> process = directory.running_node()) return *process;
  const char* const what = directory.holds_node() ? "its node is not running" : "none has been set up";
  throw Error(Fault::unreachable,
              fmt::format("no grid in {}: {}; start it with `souk up`", directory.path().string(), what));
}

KeyText read_key(const StateDirectory& directory) {
  // A node that is starting for the first time holds the lock a moment before it has a key.
  KeyText key;
  for (int tries = 0; !(std::ifstream(directory.key_file()) >> key); ++tries) {
    require_node(directory);
    if (tries == 2000)
      throw Error(Fault::unreachable,
                  directory.key_file() + " is missing; restart the node to have it written again");
    std::this_thread::sleep_for(5ms);
  }
  return key;
}

}  // namespace

Connection::Connection(StateDirectory directory) : directory_(std::move(directory)) {
  if (directory_.uses_login()) {
    self_ = login_.emplace(directory_).home();
    if (login_line() == nullptr) throw login_->no_node_answers();
    return;
  }
  process_ = require_node(directory_);
  keys_ = key_pair_of(read_key(directory_));
  self_ = node_id_of(keys_.public_key);
  local_.emplace(directory_.socket_path(StateDirectory::call_socket, process_));
}

Caller* Connection::login_line() {
  if (line_) return line_->caller.get();
  line_ = login_->dial(hook_);
  if (!line_) return nullptr;
  if (!roster_) take_roster(line_->roster);
  return line_->caller.get();
}

Caller* Connection::detour() {
  if (detour_ || !roster_) return detour_ ? &*detour_ : nullptr;
  std::vector<std::pair<std::string, KeyText>> ways;
  for (const auto& [node, member] : roster_->members()) {
    if (node == self_ || member.removed) continue;
    for (std::string& endpoint : member.contact.endpoints_from(host_name()))
      ways.emplace_back(std::move(endpoint), member.contact.key);
  }
  if (ways.empty()) return nullptr;
  const auto& [endpoint, key] = ways[detours_tried_++ % ways.size()];
  return &detour_.emplace(endpoint, key, keys_);
}

std::optional<Envelope> Connection::exchange(const Envelope& question, Duration timeout) {
  hook_();
  const std::optional<pid_t> process = directory_.running_node();
  if (local_ && process && *process != process_) {
    process_ = *process;
    local_.emplace(directory_.socket_path(StateDirectory::call_socket, process_));
  }
  Caller* const caller = login_ ? login_line() : process ? static_cast<Caller*>(&*local_) : detour();
  if (caller == nullptr) {
    std::this_thread::sleep_for(slice);
    return std::nullopt;
  }
  const HostClock clock;
  const std::uint64_t number = caller->send(question);
  for (const Instant deadline = clock.now() + timeout; clock.now() < deadline && !caller->was_refused();) {
    if (auto answer = caller->receive(number, std::min(slice, deadline - clock.now()))) return answer;
    hook_();
    if (directory_.running_node() != process) break;
  }
  if (caller->was_refused()) std::this_thread::sleep_for(slice);
  detour_.reset();
  line_.reset();
  return std::nullopt;
}

Error Connection::no_answer_from(NodeId node) const {
  if (login_ && node == this_node) {
    return {Fault::unreachable,
            "the grid did not answer; try again, and see `souk status` for what took effect"};
  }
  if (roster_ && (login_ || (node != this_node && node != self_ && has_own_node()))) {
    return {Fault::unreachable,
            fmt::format("node {} does not answer; see `souk nodes`", roster_->name_of(node))};
  }
  const std::string log = directory_.file(StateDirectory::log_name);
  return {
      Fault::unreachable,
      fmt::format("the node in {} {} before it answered; {} may say why, and `souk status` what took effect",
                  directory_.path().string(), has_own_node() ? "stalled" : "stopped",
                  access(log.c_str(), F_OK) == 0 ? log : "its log")};
}

void Connection::take_roster(const Members& entries) {
  roster_.emplace(self_);
  for (const Member& member : entries.members) roster_->merge(member);
  for (const Person& person : entries.people) roster_->merge(person);
}

const Roster& Connection::roster() {
  if (!roster_) take_roster(ask<Members>(kinds::census, AskRoster{}));
  return *roster_;
}

std::string Connection::account() { return login_ ? login_->account() : roster().own().owner; }

bool Connection::is_admin() {
  const std::string name = account();
  return roster().is_admin(name);
}

std::string Connection::name_of(NodeId node) {
  if (roster().find(node) == nullptr && (login_ || has_own_node()) && strangers_.insert(node).second)
    roster_.reset();
  return roster().name_of(node);
}

NodeId Connection::node_named(const std::string& name) {
  // It may have joined since the roster was fetched.
  if (roster_ && roster_->find(name) == nullptr) roster_.reset();
  const Member* member = roster().find(name);
  if (member == nullptr)
    throw Error(Fault::input, fmt::format("no node is named '{}'; see `souk nodes`", name));
  return node_id_of(member->contact.key);
}

}  // namespace souk
