// A task agent's bid: the cheapest that meets its home's mandate, for as long as its spending limits last.
#pragma once

#include "agents/protocol/grant_protocol.hpp"

namespace souk {

class Haggler {
 public:
  void on(const Terms& terms) { terms_ = terms; }
  void on(const Rivalry& rivalry) { rivalry_ = rivalry; }
  void on(const Bill& bill) { bill_ = bill; }

  /// Nothing, to share the account's default bid.
  std::optional<Rate> bid() const {
    if (is_over_budget()) return Rate{};
    if (!terms_.mandate || is_over_cover()) return std::nullopt;
    if (!has_leeway() || !rivalry_) return terms_.mandate->least;
    return terms_.mandate->bid(rivalry_->rivals, rivalry_->demand, rivalry_->cores, rivalry_->floor);
  }
  bool has_leeway() const { return terms_.mandate && terms_.mandate->least < terms_.mandate->most; }
  bool watches_rivals() const { return terms_.mandate.has_value(); }
  double rivalry() const { return rivalry_ ? rivalry_->rivals.rate : 0; }
  bool has_reached_a_limit() const { return is_over_budget() || is_over_cover(); }

  /// Nothing on a node that has never charged it.
  const std::optional<Bill>& bill() const { return bill_; }

 private:
  bool is_over_budget() const { return terms_.budget && bill_.value_or(Bill{}).total() >= *terms_.budget; }
  bool is_over_cover() const { return terms_.cover && bill_.value_or(Bill{}).at_own_bid >= *terms_.cover; }

  Terms terms_;
  std::optional<Rivalry> rivalry_;
  std::optional<Bill> bill_;
};

}  // namespace souk
