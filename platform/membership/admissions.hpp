// Lets invited nodes and people into the grid.
#pragma once

#include <optional>

#include "platform/membership/roster_keeper.hpp"

namespace souk {

inline constexpr std::size_t max_grid_size = 50'000;
inline constexpr std::size_t max_accounts = 5'000;

class Admissions {
 public:
  explicit Admissions(RosterKeeper& keeper) : keeper_(keeper) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);

 private:
  void on(Context& context, const Address& from, const Invite& invite);
  void on(Context& context, const Address& from, Join join);
  void on(Context& context, const Address& from, const LogIn& request);
  void open_account(Context& context, const Invite& invite);
  std::optional<Refusal> check(const Context& context, Join& join) const;
  std::optional<Refusal> check(const Context& context, const LogIn& request) const;

  RosterKeeper& keeper_;
};

}  // namespace souk
