#include "agents/request/purse.hpp"

namespace souk {
namespace {

constexpr Duration time_on_trust = 2s;
constexpr Duration shortest_gap = 100ms;
constexpr Duration usual_gap = 1s;
constexpr Duration longest_gap = 20s;

}  // namespace

void Purse::resume(Context& context, bool has_moved) {
  stated_spent_ = spent();
  if (has_moved && state_.spending.serial > 0) state_account(context);
}

std::optional<Credits> Purse::budget_left() const {
  return spec_.budget ? std::optional(std::max(*spec_.budget - spent(), Credits{})) : std::nullopt;
}

void Purse::count_bidding_time(Instant now) {
  const Instant since = std::min(std::exchange(counted_until_, now), now);
  if (spec_.bid) state_.spending.bid_unspent += spec_.bid->credits() * in_seconds(now - since) / 3600;
}

void Purse::take(Context& context, Posting& posting, const Bill& bill) {
  if (bill == posting.billed) return;
  const Bill before = std::exchange(posting.billed, bill);
  Credits due =
      std::min(bill.at_own_bid - before.at_own_bid, cover_left()) + bill.at_default - before.at_default;
  due = std::min(due, budget_left().value_or(due));
  Spending& spending = state_.spending;
  if (spec_.bid) {
    count_bidding_time(context.now());
    due = std::min(due, Credits::rounded_down(std::min(spending.bid_unspent, Credits::most)));
    spending.bid_unspent -= due.whole();
  }
  const Member* seller = context.roster().find(posting.node);
  if (due <= Credits{} || seller == nullptr) return;
  context.tally("charge accepted");
  spending.charges[seller->owner] += due;
}

void Purse::on(Context& context, const Cover& answer) {
  if (state_.finished || answer.serial < first_serial_) return;
  has_heard_ = true;
  unanswered_since_ = never;
  balance_ = answer.balance;
  // A later statement may have given some of it back.
  const Credits cover = std::min(answer.cover, state_.spending.wanted);
  if (std::exchange(state_.spending.cover, cover) != cover) context.save();
}

bool Purse::is_on_trust(Instant now) const {
  return !has_heard_ && (unanswered_since_ == never || now < unanswered_since_ + time_on_trust);
}

Funding Purse::funding(Instant now) const {
  if (budget_left() == Credits{}) return Funding::budget_spent;
  if (wish_ == Credits{} || cover_left() > Credits{}) return Funding::sound;
  if (unanswered_since_ != never && now >= unanswered_since_ + time_on_trust) return Funding::bank_away;
  return has_heard_ && balance_ <= Credits{} ? Funding::account_empty : Funding::sound;
}

bool Purse::has_news(Instant now) const {
  const Credits asked = std::max(state_.spending.wanted - spent(), Credits{});
  const bool wish_has_changed = asked.whole() < 0.7 * wish_.whole() || asked.whole() > 2 * wish_.whole();
  if (wish_has_changed) return now >= stated_at_ + shortest_gap;
  if (spent() != stated_spent_) return now >= stated_at_ + usual_gap;
  // The balance decides what a job with an aim may bid, and a job that is short tries again.
  const bool is_curious = wish_ > Credits{} && unanswered_since_ == never;
  return is_curious &&
         now >= stated_at_ + (state_.spending.cover < state_.spending.wanted ? gap_ : longest_gap);
}

void Purse::state_account(Context& context) {
  Spending& spending = state_.spending;
  // From the clock as well, so that it still goes up after a restore from backup.
  spending.serial = std::max<std::uint64_t>(spending.serial + 1, context.wall().time_since_epoch().count());
  spending.wanted = wish_ > Credits{} ? spent() + wish_ : Credits{};
  spending.cover = std::min(spending.cover, spending.wanted);
  stated_spent_ = spent();
  stated_at_ = context.now();
  gap_ = spending.cover > spent() ? usual_gap : std::clamp(2 * gap_, usual_gap, longest_gap);
  if (wish_ > Credits{}) unanswered_since_ = std::min(unanswered_since_, context.now());
  context.save();
  context.notify(context.local(kinds::teller), Statement{context.self().agent, state_.account,
                                                         spending.serial, spending.charges, spending.wanted});
}

void Purse::settle(Context& context) {
  const Instant now = context.now();
  count_bidding_time(now);
  if (has_news(now)) state_account(context);
  if (wish_ > Credits{} || spent() != stated_spent_ || state_.spending.wanted > Credits{}) {
    context.wake_at(now < stated_at_ + shortest_gap ? stated_at_ + shortest_gap : now + usual_gap);
  }
  const Funding present = funding(now);
  if (std::exchange(state_.spending.funding, present) != present) context.save();
}

void Purse::close(Context& context) {
  wish_ = {};
  if (state_.spending.wanted > Credits{} || spent() > Credits{}) state_account(context);
  first_serial_ = state_.spending.serial + 1;
  has_heard_ = false;
  unanswered_since_ = counted_until_ = never;
  if (state_.spending.funding != Funding::budget_spent) state_.spending.funding = Funding::sound;
}

}  // namespace souk
