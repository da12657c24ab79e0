// A client's line to the grid: through its own node or its login's home or, failing that, through any other.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "platform/membership/roster.hpp"
#include "platform/net/call.hpp"
#include "platform/net/keys.hpp"
#include "platform/net/local_caller.hpp"
#include "tools/client/login.hpp"
#include "tools/client/state_directory.hpp"

namespace souk {

/// Returns the answer if it is an `Answer`; throws Error for a refusal or anything else.
template <class Answer>
Answer open_answer(const Envelope& envelope) {
  dispatch<Refusal>(envelope, [](const Refusal& refusal) { refusal.raise(); });
  if (!envelope.holds<Answer>())
    throw Error(Fault::operation, "the node did not understand; it may be an older release");
  return unpack<Answer>(envelope.body);
}

class Connection {
 public:
  /// Long, since an answer may have to wait for a slow disk.
  static constexpr Duration usual_timeout = 60s;

  /// Throws Error if no node runs in the directory, or none answers its login.
  explicit Connection(StateDirectory directory);

  /// Called whenever a wait is interrupted, and a few times a second. It may throw.
  void while_waiting(std::function<void()> hook) { hook_ = std::move(hook); }
  /// Asks once. Nothing if no answer came in time, or the node went away.
  std::optional<Envelope> exchange(const Envelope& question, Duration timeout);

  template <class Answer, class Question>
  Answer ask(const Address& to, const Question& question, Duration timeout = usual_timeout) {
    const std::optional<Envelope> answer = exchange(make_envelope(to, {}, question), timeout);
    if (!answer) throw no_answer_from(to.node);
    return open_answer<Answer>(*answer);
  }
  template <class Answer, class Question>
  Answer ask(Kind local_agent, const Question& question, Duration timeout = usual_timeout) {
    return ask<Answer>(address_at(this_node, local_agent), question, timeout);
  }

  /// The node where a job's plain number belongs.
  NodeId self() const { return self_; }
  /// Whom the grid takes this client for.
  std::string account();
  bool is_admin();
  /// Null for a client that goes through its own node.
  const Login* login() const { return login_ ? &*login_ : nullptr; }
  /// The node that answers for `this_node`.
  NodeId entrance() const { return line_ ? line_->node : self_; }
  /// Fetched on first use. Until then the connection knows no way round its own node.
  const Roster& roster();
  /// Fetches the roster again for a node that has joined since.
  std::string name_of(NodeId node);
  /// Throws Error if there is no such node.
  NodeId node_named(const std::string& name);
  const StateDirectory& directory() const { return directory_; }
  bool has_own_node() const { return directory_.running_node().has_value(); }

 private:
  Error no_answer_from(NodeId node) const;
  Caller* detour();
  Caller* login_line();
  void take_roster(const Members& entries);

  StateDirectory directory_;
  std::optional<Login> login_;
  std::optional<Login::Line> line_;
  pid_t process_ = 0;
  std::optional<LocalCaller> local_;
  std::optional<CurveCaller> detour_;
  std::size_t detours_tried_ = 0;
  KeyPair keys_;
  NodeId self_{};
  std::optional<Roster> roster_;
  /// Not even a fresh roster had these.
  std::set<NodeId> strangers_;
  std::function<void()> hook_ = [] {};
};

}  // namespace souk
