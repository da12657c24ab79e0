#include "market/reservation/booking.hpp"

#include <array>
#include <utility>

namespace souk::reservation {
namespace {

/// Of what a part earns.
constexpr double deposit_share = 0.5;

Credits worth(double credits) { return Credits::rounded_down(std::min(credits, Credits::most)); }

Credits deposit_of(const Part& part) {
  return worth(deposit_share * part.share.price * part.hold.slot.core_hours());
}

void release(Part& part, Fate fate) {
  part.hold.stage = Stage::released;
  part.fate = fate;
}

}  // namespace

const char* name_of(Status status) {
  return std::array{"proposed",  "booked", "claimed", "done",    "no-show",
                    "cancelled", "broken", "refused", "returned"}
      .at(static_cast<std::size_t>(status));
}

void Booking::add(const std::vector<Share>& shares, const Hold& hold,
                  std::optional<std::uint32_t> stands_for) {
  for (const Share& share : shares) {
    Part part{.share = share, .hold = hold, .stands_for = stands_for};
    part.hold.slot.cores = share.cores;
    // The customer has paid already, so whoever stands in gets no more than that, and the bounty.
    if (stands_for) part.share.price = std::min(share.price, parts_[*stands_for].share.price);
    parts_.push_back(std::move(part));
  }
}

void Booking::propose(const Slot& slot, std::uint32_t width, const std::vector<Share>& shares) {
  double rate = 0;
  for (const Share& share : shares) rate += share.price * share.cores;
  proposal_ = {slot, width, static_cast<std::uint32_t>(parts_.size()),
               worth(rate * slot.core_hours() / slot.cores)};
  if (status_ == Status::proposed) slot_ = slot;
  add(shares, {slot, Stage::booked}, std::nullopt);
}

bool Booking::is_proposal_agreed() const {
  return proposal_ && std::all_of(parts_.begin() + proposal_->first_part, parts_.end(),
                                  [](const Part& part) { return part.is_agreed(); });
}

void Booking::confirm() {
  if (!proposal_) return;
  for (std::uint32_t part = 0; part < proposal_->first_part; ++part) release(parts_[part], Fate::none);
  slot_ = proposal_->slot;
  width_ = proposal_->width;
  price_ = proposal_->price;
  status_ = Status::booked;
  proposal_.reset();
}

void Booking::withdraw_proposal() {
  if (!proposal_) return;
  for (std::size_t part = proposal_->first_part; part < parts_.size(); ++part)
    release(parts_[part], Fate::none);
  proposal_.reset();
  if (status_ == Status::proposed) status_ = Status::refused;
}

void Booking::cancel(WallTime now, Status status) {
  withdraw_proposal();
  if (is_open()) close(status, now);
}

void Booking::annul(Status status) {
  withdraw_proposal();
  if (!is_open()) return;
  for (Part& part : parts_) release(part, Fate::none);
  status_ = status;
}

void Booking::ask_again(std::optional<NodeId> node) {
  for (Part& part : parts_) {
    if (part.is_live() && node.value_or(part.share.seller.node) == part.share.seller.node)
      part.agreed.reset();
  }
}

void Booking::close(Status status, WallTime now) {
  const bool has_begun = now >= slot_.start;
  std::vector<Fate> fates;
  for (const Part& part : parts_) {
    const Fate served = status == Status::no_show ? Fate::no_show : Fate::kept;
    const bool is_to_blame = status_ == Status::claimed && part.is_in_breach();
    const bool counts = is_principal(part) && has_begun && (is_to_blame || status != Status::broken);
    fates.push_back(!part.is_live() ? part.fate : !counts ? Fate::none : is_to_blame ? part.fate : served);
  }
  for (std::size_t part = 0; part < parts_.size(); ++part) release(parts_[part], fates[part]);
  status_ = status;
  closed_at_ = status == Status::no_show ? slot_.end : std::min(now, slot_.end);
}

bool Booking::is_principal(const Part& part) const {
  return part.is_live() && (!part.stands_for || !parts_[*part.stands_for].is_live());
}

bool Booking::answer(std::uint32_t number, Stage stage, Fate objection) {
  if (number >= parts_.size() || parts_[number].hold.stage != stage) return false;
  Part& part = parts_[number];
  if (objection == Fate::none || !part.is_live()) {
    const bool recovers = part.is_live() && std::exchange(part.fate, Fate::none) != Fate::none;
    return std::exchange(part.agreed, stage) != stage || recovers;
  }
  if (proposal_ && number >= proposal_->first_part) {
    withdraw_proposal();
  } else if (!is_principal(part)) {
    release(part, Fate::none);
  } else {
    return std::exchange(part.fate, objection) != objection;
  }
  return true;
}

bool Booking::suspect(NodeId node) {
  bool has_changed = false;
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (parts_[part].is_live() && parts_[part].share.seller.node == node)
      has_changed |= answer(part, parts_[part].hold.stage, Fate::failed);
  }
  return has_changed;
}

std::uint32_t Booking::cover_of(std::uint32_t part, bool only_agreed_claims) const {
  std::uint32_t cores = 0;
  for (const Part& other : parts_) {
    if (other.stands_for == part && other.is_live() &&
        (!only_agreed_claims || other.agreed == Stage::claimed))
      cores += other.share.cores;
  }
  return cores;
}

bool Booking::hand_over(std::uint32_t number, WallTime now) {
  Part& part = parts_[number];
  bool has_changed = false;
  for (Part& other : parts_) {
    if (other.stands_for != number) continue;
    if (part.is_in_breach() && other.hold.stage == Stage::backup) {
      other.hold = {other.hold.slot.rest_from(now), Stage::claimed};
      has_changed = true;
    } else if (!part.is_in_breach() && other.hold.stage == Stage::claimed) {
      release(other, Fate::none);
      has_changed = true;
    }
  }
  if (!part.is_in_breach() || cover_of(number, true) < part.share.cores) return has_changed;
  release(part, part.fate);
  return true;
}

bool Booking::watch_for_shortfall(WallTime now) {
  const bool is_short = now >= slot_.start && std::ranges::any_of(parts_, [&](const Part& part) {
                          return is_principal(part) && part.is_in_breach();
                        });
  if (is_short != short_since_.has_value()) {
    short_since_ = is_short ? std::optional(now) : std::nullopt;
    return true;
  }
  if (!short_since_ || now < std::min(*short_since_ + longest_shortfall, slot_.end)) return false;
  close(Status::broken, now);
  return true;
}

bool Booking::advance(WallTime now, bool is_attended) {
  if (!is_open() || proposal_) return false;
  bool has_changed = false;
  if (status_ == Status::booked) {
    if (!is_attended || now < slot_.start - claim_lead || now >= slot_.end) {
      if (now >= slot_.grace_end()) close(Status::no_show, now);
      return !is_open();
    }
    status_ = Status::claimed;
    for (Part& part : parts_) {
      if (is_principal(part)) part.hold.stage = Stage::claimed;
    }
    has_changed = true;
  }
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (is_principal(parts_[part])) has_changed |= hand_over(part, now);
  }
  has_changed |= watch_for_shortfall(now);
  if (!is_open() || now < slot_.end) return has_changed;
  close(short_since_ ? Status::broken : Status::done, now);
  return true;
}

WallTime Booking::next_turn(WallTime now) const {
  WallTime next = slot_.end;
  for (const WallTime time : {slot_.start - claim_lead, slot_.start, slot_.grace_end(),
                              short_since_ ? *short_since_ + longest_shortfall : next}) {
    if (time > now) next = std::min(next, time);
  }
  return next;
}

bool Booking::is_uncovered(std::uint32_t number) const {
  const Part& part = parts_[number];
  return status_ == Status::claimed && part.is_in_breach() && is_principal(part) &&
         cover_of(number) < part.share.cores;
}

bool Booking::wants_backup(std::uint32_t number, WallTime now, double finished_core_hours) const {
  const Part& part = parts_[number];
  return !proposal_ && is_principal(part) && !part.is_in_breach() && cover_of(number) == 0 &&
         deserves_backup(part.share.risk, slot_.start - now, slot_, finished_core_hours);
}

bool Booking::lacks_cores() const {
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (is_uncovered(part)) return true;
  }
  return false;
}

bool Booking::lacks_backup(WallTime now, double finished_core_hours) const {
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (wants_backup(part, now, finished_core_hours)) return true;
  }
  return false;
}

/// For one part at a time, since the offers know nothing of what has just been taken.
bool Booking::take_over(const Pools& pools, WallTime now) {
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (!is_uncovered(part)) continue;
    Slot slot = slot_.rest_from(now);
    slot.cores = parts_[part].share.cores - cover_of(part);
    const std::vector<Share> takers = pools.takers_from(parts_[part].share.seller, slot, width_);
    add(takers, {slot, Stage::claimed}, part);
    if (!takers.empty()) return true;
  }
  return false;
}

bool Booking::back_up(const Pools& pools, WallTime now, double finished_core_hours) {
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    if (!wants_backup(part, now, finished_core_hours)) continue;
    const Slot slot = parts_[part].hold.slot.rest_from(now);
    const std::vector<Share> backups = pools.backups_for(parts_[part].share.seller, slot, width_);
    add(backups, {slot, Stage::backup}, part);
    if (!backups.empty()) return true;
  }
  return false;
}

Commitment Booking::commitment(std::uint32_t number) const {
  const Part& part = parts_.at(number);
  const std::uint32_t replaced = proposal_ && number >= proposal_->first_part ? proposal_->first_part : 0;
  return {name_, number, account_, part.hold, part.fate, part.share.overbooking, replaced};
}

/// The bounty goes to those that took the part over and kept it, by their cores. The rest is the customer's.
Charges Booking::forfeit_of(std::uint32_t number) const {
  const Credits deposit = deposit_of(parts_[number]);
  Charges charges;
  for (const Part& taker : parts_) {
    if (taker.stands_for == number && taker.fate == Fate::kept)
      charges[taker.share.seller.owner].micro +=
          deposit.micro / parts_[number].share.cores * taker.share.cores;
  }
  const Credits rest = deposit - total_of(charges);
  if (rest > Credits{}) charges[account_] += rest;
  return charges;
}

std::vector<Dealing> Booking::dealings() const {
  std::vector<Dealing> all{{account_}};
  if (is_open()) all.front().hold = std::max(price_, proposal_ ? proposal_->price : Credits{});
  Credits left = price_;
  for (std::uint32_t number = 0; number < parts_.size(); ++number) {
    const Part& part = parts_[number];
    Dealing deposit{part.share.seller.owner};
    const bool is_at_stake = part.is_live() ? part.hold.stage != Stage::backup : part.is_in_breach();
    if (is_open() && is_at_stake) deposit.hold = deposit_of(part);
    if (!is_open() && part.is_in_breach()) deposit.charges = forfeit_of(number);
    all.push_back(std::move(deposit));
    if (is_open() || (part.fate != Fate::kept && part.fate != Fate::no_show)) continue;
    const Slot served{part.share.cores, part.hold.slot.start, closed_at_};
    const Credits due = std::min(left, worth(part.share.price * served.core_hours()));
    if (due > Credits{}) all.front().charges[part.share.seller.owner] += due;
    left -= due;
  }
  return all;
}

}  // namespace souk::reservation
