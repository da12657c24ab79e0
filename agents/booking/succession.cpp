#include "agents/booking/succession.hpp"

#include "agents/bank/standings.hpp"
#include "agents/booking/names.hpp"

namespace souk {
namespace {

constexpr Duration bequest_interval = 500ms;
/// Time for the bookings to follow a bank that has just come here.
constexpr Duration settling_in = 20s;

}  // namespace

void Succession::receive(Context& context, const Envelope& envelope) {
  dispatch<MoveHome, Bequest, Inherited>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void Succession::on(Context& context, const Address& from, const MoveHome& /*order*/) {
  is_leaving_ = from.node == context.node();
}

void Succession::on(Context& context, const Address& from, Bequest bequest) {
  BookingRecord& record = bequest.record;
  const Inherited receipt{record.booking.name(), record.moves};
  const std::optional<BookingRecord> known = portfolio_.record_of(context, receipt.booking);
  if (!known || known->moves < record.moves) {
    if (context.disk_is_full()) return;
    context.tally("booking moved");
    record.heir.reset();
    record.booking.ask_again();
    Engagement& engagement = portfolio_.take_up(std::move(record));
    engagement.record().is_settled() ? engagement.store(context) : engagement.save(context);
  }
  context.send(from, receipt);
}

void Succession::on(Context& context, const Address& /*from*/, const Inherited& receipt) {
  const auto found = portfolio_.unsettled().find(receipt.booking);
  if (found == portfolio_.unsettled().end()) return;
  BookingRecord& record = found->second.record();
  if (record.heir && record.moves == receipt.moves && !std::exchange(record.heir_has_it, true))
    found->second.store(context);
}

void Succession::bequeath(Context& context, BookingRecord record, NodeId heir) {
  record.heir = heir;
  ++record.moves;
  portfolio_.take_up(std::move(record)).store(context);
  repeat_at_ = context.now();
}

void Succession::repeat_bequests(Context& context, NodeId seat) {
  const bool is_due = context.now() >= repeat_at_;
  for (auto& [name, engagement] : portfolio_.unsettled()) {
    BookingRecord& record = engagement.record();
    if (!record.heir || record.heir_has_it) continue;
    if (context.roster().is_removed(*record.heir) && !context.roster().is_removed(seat)) {
      record.heir = seat;
      if (seat == context.node()) record.heir.reset();
      record.booking.ask_again();
      record.heir ? engagement.store(context) : engagement.restate(context);
    } else if (is_due && engagement.is_saved()) {
      context.notify(address_at(*record.heir, kinds::booking), Bequest{record});
      repeat_at_ = context.now() + bequest_interval;
    }
    if (repeat_at_ > context.now()) context.wake_at(repeat_at_);
  }
}

void Succession::settle(Context& context, const std::string& negotiated) {
  const NodeId seat = address_of_bank(context.roster()).node;
  seated_at_ = seat == context.node() ? std::min(seated_at_, context.now()) : never;
  const bool is_leaving = std::exchange(is_leaving_, false);
  if (seat != context.node() && !context.roster().is_removed(seat)) {
    std::vector<BookingRecord> leavers = is_leaving ? portfolio_.all(context) : std::vector<BookingRecord>();
    for (const auto& [name, engagement] : portfolio_.unsettled()) {
      if (!is_leaving && engagement.record().moves > 0) leavers.push_back(engagement.record());
    }
    for (BookingRecord& record : leavers) {
      if (!record.heir && record.depends_on_home() && record.booking.name() != negotiated)
        bequeath(context, std::move(record), seat);
    }
  }
  repeat_bequests(context, seat);
}

bool Succession::is_over(Context& context, const std::string& name, const Envelope& question,
                         bool is_referred) {
  const std::optional<BookingRecord> record = portfolio_.record_of(context, name);
  if (record && !record->heir_has_it) return !record->heir;
  const std::vector<Address> homes = homes_of_booking(context.roster(), name);
  const bool is_asked_first = homes.front() == context.self();
  if (homes.back() == context.self())
    return (is_asked_first || is_referred) && context.now() - settling_in >= seated_at_;
  if (is_asked_first && !is_referred) context.notify(homes.back(), Referral{question});
  return false;
}

}  // namespace souk
