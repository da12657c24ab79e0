// Carries out administrators' orders: changes and revokes accounts, and removes nodes.
#pragma once

#include <optional>

#include "platform/membership/roster_keeper.hpp"

namespace souk {

class Administration {
 public:
  explicit Administration(RosterKeeper& keeper) : keeper_(keeper) {}

  /// Returns true if the message was one of this class's. The gate has checked who sent it.
  bool receive(Context& context, const Envelope& envelope);

 private:
  static void on(Context& context, const Address& from, const AskPeople& question);
  void on(Context& context, const Address& from, const ChangeAccount& order);
  void on(Context& context, const Address& from, const RevokeAccount& order);
  void on(Context& context, const Address& from, const RemoveMember& order);

  RosterKeeper& keeper_;
};

}  // namespace souk
