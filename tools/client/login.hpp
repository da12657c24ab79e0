// A person's place in a grid, for a client with no node of its own.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/membership/membership_protocol.hpp"
#include "platform/net/caller.hpp"
#include "platform/net/invitation.hpp"
#include "tools/client/state_directory.hpp"

namespace souk {

class Login {
 public:
  /// A connection to a node that has just answered.
  struct Line {
    std::unique_ptr<CurveCaller> caller;
    NodeId node{};
    Members roster;
  };

  /// Reads the directory's login. Throws Error.
  explicit Login(const StateDirectory& directory);
  /// Presents the invitation, and keeps the new login in the directory. Returns its home's name. Throws
  /// Error.
  static std::string create(const StateDirectory& directory, const Invitation& invitation);

  const std::string& account() const { return kept_.account; }
  /// The inviting node, where a job's plain number belongs.
  NodeId home() const { return node_id_of(kept_.home.key); }
  /// Whether another node has ever stood in for the home, and so may have some of the account's jobs.
  bool has_strayed() const { return kept_.has_strayed; }

  /// To the home or, if that is silent, to any other node. Nothing if none answers; throws Error if refused.
  std::optional<Line> dial(const std::function<void()>& while_waiting);
  Error no_node_answers() const;

 private:
  struct Kept {
    KeyPair keys;
    std::string account;
    Contact home;
    std::vector<Contact> others;
    bool has_strayed = false;
    SOUK_FIELDS(keys, account, home, others, has_strayed)

    void learn(const Members& roster);
  };

  void call(const Contact& node, std::vector<Line>& lines) const;
  void note(const Line& line);

  std::string file_;
  Kept kept_;
};

}  // namespace souk
