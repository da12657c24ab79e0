#include "agents/resource/booked_cores.hpp"

namespace souk {
namespace {

using reservation::Fate;
using reservation::Stage;

/// The wall clock may be set while the agent sleeps.
constexpr Duration longest_sleep = 10s;

}  // namespace

void BookedCores::load(const Records& records) {
  diary_ = records.get<reservation::Diary>(diary_table, {}).value_or(reservation::Diary());
}

/// While the node is still looking for the directory it says nothing, and is asked again.
void BookedCores::on(Context& context, const Address& from, const RequestCores& request,
                     const Reliability& reliability) {
  std::optional<std::string> problem = advertiser_.problem(context, request.needs, from.node);
  if (!problem) return;
  if (problem->empty() && limit() == 0) problem = "takes no reservations";
  if (problem->empty() && context.disk_is_full()) problem = "has a full disk";
  OfferCores offer{request.token, *problem,
                   diary_.tender(limit(), profile_.floor_price.value_or(0),
                                 {0, request.slot.start, request.until}, request.except)};
  reservation::add_forecast(offer.tender, reliability, request.slot, context.wall());
  context.notify(from, offer);
}

void BookedCores::on(Context& context, const Address& from, const CommitCores& order, bool cannot_serve) {
  const reservation::Commitment& commitment = order.commitment;
  if (diary_.is_superseded(commitment)) return;
  if (diary_.follow_home(commitment)) context.put(diary_table, {}, diary_);
  CoresCommitted answer{commitment.booking, commitment.part, commitment.hold.stage};
  if (cannot_serve && answer.stage != Stage::released) {
    answer.objection = Fate::failed;
  } else if (!diary_.has(commitment)) {
    if (diary_.commit(commitment, limit(), context.wall())) {
      context.put(diary_table, {}, diary_);
      review_at_ = context.now();
    } else {
      answer.objection = Fate::bumped;
    }
  }
  order.is_probe ? context.notify(from, answer) : context.send(from, answer);
}

void BookedCores::settle(Context& context) {
  if (context.now() >= review_at_) {
    const WallTime wall = context.wall();
    if (diary_.tidy(wall, [&](NodeId home) { return context.roster().is_removed(home); }))
      context.put(diary_table, {}, diary_);
    Enforcer::Bookings present;
    WallTime next = wall + longest_sleep;
    for (const auto& [key, entry] : diary_.entries()) {
      const auto& [slot, stage] = entry.hold;
      if (stage != Stage::claimed) continue;
      if (slot.start <= wall) present[{entry.account, key.first}] += slot.cores;
      next = std::min(next, slot.start <= wall ? slot.end : slot.start);
    }
    if (enforcer_.set_bookings(std::move(present), context.now())) advertiser_.note_fit();
    review_at_ = diary_.entries().empty() ? never : context.now() + (next - wall);
  }
  context.wake_at(review_at_);
}

}  // namespace souk
