#include "market/ledger.hpp"

#include <algorithm>

namespace souk {

Credits total_of(const Charges& charges) {
  Credits total;
  for (const auto& [payee, amount] : charges) total += amount;
  return total;
}

void Ledger::grant(const std::string& account, Credits amount) {
  Wallet& wallet = wallets_[account];
  amount = std::max(amount, Credits{} - std::max(wallet.balance, Credits{}));
  wallet.balance += amount;
  minted_ += amount;
}

void Ledger::endow(const std::string& account, Credits amount) {
  Credits& endowed = wallets_[account].endowed;
  if (amount <= endowed) return;
  grant(account, amount - endowed);
  endowed = amount;
}

void Ledger::pay_income(const std::string& account, Credits amount, Credits cap) {
  const Wallet& wallet = wallets_[account];
  grant(account, std::clamp(cap - wallet.balance - wallet.held, Credits{}, amount));
}

void Ledger::charge(Tab& tab, const Charges& totals) {
  Wallet& payer = wallets_[tab.account];
  for (const auto& [payee, total] : totals) {
    const Credits due = total - tab.paid[payee];
    if (due <= Credits{}) continue;
    tab.paid[payee] = total;
    const Credits from_hold = std::min(due, tab.held);
    tab.held -= from_hold;
    payer.held -= from_hold;
    payer.balance -= due - from_hold;
    if (payee == tab.account) {
      minted_ -= due;
    } else {
      wallets_[payee].balance += due;
    }
  }
}

void Ledger::cover(Tab& tab, Credits wanted) {
  Wallet& wallet = wallets_[tab.account];
  const Credits more =
      std::clamp(wanted - tab.cover(), Credits{} - tab.held, std::max(wallet.balance, Credits{}));
  tab.held += more;
  wallet.held += more;
  wallet.balance -= more;
}

}  // namespace souk
