// What clients ask about money. Their node's teller takes each question to the bank.
#pragma once

#include <vector>

#include "market/standing.hpp"
#include "platform/delivery/envelope.hpp"

namespace souk {

/// Answered by Balances: every account's for an administrator, and otherwise the caller's own.
struct AskBalances {
  SOUK_MESSAGE(AskBalances)
};

struct Balances {
  struct Entry {
    std::string name;
    Standing standing;
    Rate income;
    Credits balance;
    /// Set aside for open jobs.
    Credits held;
    SOUK_FIELDS(name, standing, income, balance, held)
  };
  /// Net of retirements, and so the sum of all balances and holds.
  Credits minted;
  std::vector<Entry> accounts;
  SOUK_MESSAGE(Balances, minted, accounts)
};

/// Answered by Agreed. It is applied once, however often it is sent with one token.
struct GrantCredits {
  std::string account;
  Credits amount;
  std::uint64_t token = 0;
  SOUK_MESSAGE(GrantCredits, account, amount, token)
};

}  // namespace souk
