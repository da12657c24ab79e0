// Changes a node's roster, keeps it on disk, and tells the other nodes.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "platform/container/context.hpp"
#include "platform/membership/membership_protocol.hpp"

namespace souk {

/// The roster as it was last committed. It has no members on a node that has never run.
Roster load_roster(const StoreReader& store, NodeId self);
/// For a node whose agents have not started: merges the entries, and returns what to commit.
std::vector<Write> merge_into(Roster& roster, const Members& entries);

/// Every node and every account.
Members whole_roster(const Roster& roster);
/// What one account may know: every node, and itself if it is not null.
Members roster_for(const Roster& roster, const Person* person);

/// The entries that remove such members, be they away or not.
std::vector<Member> removal_of(const Roster& roster, const std::function<bool(const Member&)>& is_meant);

class RosterKeeper {
 public:
  explicit RosterKeeper(Roster& roster) : roster_(roster) {}

  void tell_of_revocations(const Address& watcher) { watcher_ = watcher; }

  /// Takes what is news in them, with all that follows from a revocation.
  void adopt(Context& context, const Members& entries);
  /// As `adopt`, for a change that begins here.
  void publish(Context& context, const Members& entries);
  /// As `publish`, for entries that remove nodes.
  void expel(Context& context, const Members& entries);
  static void announce(Context& context, const Members& entries);

  void open(Context& context, const OpenInvitation& invitation);
  /// Null if that key has none, or it has expired.
  const OpenInvitation* invitation(const Context& context, const KeyText& key) const;
  void use_invitation(Context& context, const KeyText& key);
  void close_invitations(Context& context, const std::function<bool(const OpenInvitation&)>& is_void);

 private:
  void adopt(Context& context, Member member);
  void adopt(Context& context, const Person& person);

  Roster& roster_;
  std::optional<Address> watcher_;
};

}  // namespace souk
