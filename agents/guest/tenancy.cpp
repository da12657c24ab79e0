#include "agents/guest/tenancy.hpp"

#include <algorithm>

namespace souk {
namespace {

/// An agent that goes back and forth, or waits for an answer, then needs no auction for each turn.
constexpr Duration lingering = 5ms;
/// An account's jobs take turns where a task ends, and this stands in for such an end.
constexpr Duration yield_interval = 100ms;
constexpr Duration bill_interval = 1s;

}  // namespace

bool Tenancy::receive(Context& context, const Envelope& envelope) {
  const auto on_bill = [&](const Bill& bill) {
    haggler_.on(bill);
    if (std::exchange(is_settling_up_, false) || haggler_.has_reached_a_limit())
      send_bill(context, was_bidding_);
  };
  const auto on_terms = [&](HostTerms answer) {
    if (answer.terms.budget) *answer.terms.budget += sent_.total();
    if (answer.terms.cover) *answer.terms.cover += sent_.at_own_bid;
    haggler_.on(answer.terms);
  };
  return dispatch<Bill>(envelope, on_bill) || dispatch<HostTerms>(envelope, on_terms) ||
         dispatch<Rivalry>(envelope, [&](const Rivalry& rivalry) { haggler_.on(rivalry); });
}

void Tenancy::on(const Allotment& allotment) {
  cores_ = allotment.running;
  // The resource agent takes its allotment as met, so it must hear from this agent even if nothing changed.
  claimed_.reset();
}

void Tenancy::trim(Context& context, std::uint32_t busy, std::uint64_t wanted) {
  const Instant now = context.now();
  if (cores_ > 0 || wanted == 0) served_at_ = now;
  if (wanted >= cores_) all_used_at_ = now;
  if (now >= all_used_at_ + lingering) cores_ = static_cast<std::uint32_t>(wanted);
  if (wanted < cores_) context.wake_at(all_used_at_ + lingering);
  if (now < yield_at_ || busy >= cores_) return;
  yield_at_ = now + yield_interval;
  cores_ = busy;
}

bool Tenancy::is_outbid(Instant now) const { return now > served_at_ + 5 * yield_interval; }

void Tenancy::claim(Context& context, std::uint32_t busy, std::uint64_t wanted) {
  const Needs& needs = charter_.recipe.needs;
  Claim claim{charter_.home, limit(), needs.requirements.cpus, needs.requirements.memory};
  if (claim.bid && proposal_) claim.bid = Rate::of_credits(std::min(*proposal_, claim.bid->credits()));
  claim.running = cores_;
  claim.paused = busy - std::min(busy, cores_);
  claim.waiting = wanted - std::min<std::uint64_t>(wanted, claim.running + claim.paused);
  claim.checkpoints = true;
  claim.account = needs.account;
  claim.reservation = needs.reservation;
  claim.watches_rivals = haggler_.has_leeway();
  if (std::exchange(claimed_, claim) != claim) context.notify(context.local(kinds::resource), claim);

  const bool has_news = wanted > 0 || was_bidding_ || haggler_.bill().value_or(Bill{}) != sent_;
  if (!has_news || context.now() < bill_at_) return;
  // The first terms are asked for twice, since home may have had to wait for the bank.
  bill_at_ = context.now() + (was_bidding_ ? bill_interval : yield_interval);
  send_bill(context, wanted > 0);
}

void Tenancy::settle_up() {
  is_settling_up_ = true;
  claimed_.reset();
}

void Tenancy::send_bill(Context& context, bool is_bidding) {
  const Bill bill = haggler_.bill().value_or(Bill{});
  const Bill before = std::exchange(sent_, bill);
  was_bidding_ = is_bidding;
  context.send(
      {charter_.home, job_of(context.self().agent)},
      HostBill{{bill.at_own_bid - before.at_own_bid, bill.at_default - before.at_default}, is_bidding});
}

void Tenancy::leave(Context& context) {
  if (haggler_.bill().value_or(Bill{}) != sent_) send_bill(context, false);
  context.notify(context.local(kinds::resource), Release{});
}

}  // namespace souk
