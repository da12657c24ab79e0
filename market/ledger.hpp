// Who has which credits. Whatever is done to it, balances and holds add up to what has been minted.
#pragma once

#include <map>
#include <string>

#include "market/credits.hpp"

namespace souk {

struct Wallet {
  /// Default bids are not held ahead, so this can dip below zero until income makes up for it.
  Credits balance;
  Credits held;
  /// The most that it has been endowed with.
  Credits endowed;
  SOUK_FIELDS(balance, held, endowed)
};

/// Running totals, by the account that is paid.
using Charges = std::map<std::string, Credits>;

Credits total_of(const Charges& charges);

/// One job's dealings with the ledger.
struct Tab {
  std::string account;
  Charges paid;
  Credits held;
  SOUK_FIELDS(account, paid, held)

  /// The job may run up charges to this total.
  Credits cover() const { return total_of(paid) + held; }
};

class Ledger {
 public:
  /// A negative amount takes credits away, as far as the balance goes.
  void grant(const std::string& account, Credits amount);
  /// Grants what an earlier endowment lacks of this one.
  void endow(const std::string& account, Credits amount);
  /// Pays as much as keeps the savings, holds included, within the cap.
  void pay_income(const std::string& account, Credits amount, Credits cap);

  /// Pays whatever the totals have grown by, so a repeated or an older statement changes nothing.
  /// What an account pays to itself is retired.
  void charge(Tab& tab, const Charges& totals);
  /// Holds or releases credits so that the tab's cover is `wanted`, as far as the balance goes.
  void cover(Tab& tab, Credits wanted);

  Credits minted() const { return minted_; }
  const std::map<std::string, Wallet>& wallets() const { return wallets_; }

  SOUK_FIELDS(minted_, wallets_)

 private:
  Credits minted_;
  std::map<std::string, Wallet> wallets_;
};

}  // namespace souk
