#include "agents/booking/reckoning.hpp"

#include "agents/bank/bank_agent.hpp"
#include "agents/bank/standings.hpp"
#include "agents/booking/names.hpp"
#include "agents/resource/booked_cores.hpp"

namespace souk {
namespace {

using reservation::Status;

constexpr std::uint64_t numbers_skipped = 1000;
constexpr Duration longest_holding_back = 5s;
/// Time to hear of the nodes that have joined since the backup.
constexpr Duration shortest_reckoning = 30s;
constexpr Duration shortest_asking_gap = 250ms;
constexpr Duration longest_asking_gap = 10s;

}  // namespace

std::vector<Write> prepare_restored_bookings(const StoreReader& store, NodeId node) {
  const Records records(store, address_at(node, kinds::booking).agent);
  const std::uint64_t last = records.get<std::uint64_t>(booking_tables::number, {}).value_or(0);
  return {{records.key(booking_tables::number), pack(last + numbers_skipped)},
          {records.key(booking_tables::restored), pack(true)}};
}

void Reckoning::start(Context& context) {
  const std::optional<bool> is_fresh = context.records().get<bool>(booking_tables::restored, {});
  holds_back_ = is_fresh.value_or(false);
  if (is_fresh) began_at_ = context.now();
}

void Reckoning::receive(Context& context, const Envelope& envelope) {
  dispatch<CompareBookings, BookingsCompared>(
      envelope, [&](const auto& message) { on(context, envelope.from, message); });
}

Remnants Reckoning::remnants_for(const Context& context, NodeId home) const {
  Remnants remnants;
  const StoreReader& store = context.records().store();
  const auto diary = Records(store, context.local(kinds::resource).agent)
                         .get<reservation::Diary>(diary_table, {})
                         .value_or(reservation::Diary());
  for (const auto& [key, entry] : diary.entries()) {
    if (entry.home != home) continue;
    remnants.holds.push_back(
        {.booking = key.first, .part = key.second, .hold = entry.hold, .moves = entry.moves});
  }
  const Records bank(store, address_of_bank(context.roster()).agent);
  bank.for_each<JobId>(bank_tables::holders, [&](const JobId& holder) {
    const auto tab =
        bank.get<TabRecord>(bank_tables::tabs, {static_cast<std::uint64_t>(holder.origin), holder.serial});
    if (tab && holder.kind == kinds::booking && tab->home == home)
      remnants.tabs.push_back({holder, tab->tab.account, tab->serial});
  });
  for (const BookingRecord& record : portfolio_.all(context)) {
    if (record.moves > 0 && !record.heir) remnants.inherited[record.booking.name()] = record.moves;
  }
  return remnants;
}

/// The asker may also have forgotten parts that it agreed to, and its bank what it was told.
void Reckoning::on(Context& context, const Address& from, const CompareBookings& question) {
  const bool found_strays = review(context, from.node, question.remnants);
  for (auto& [name, engagement] : portfolio_.unsettled()) {
    if (engagement.record().heir || holds_back_) continue;
    engagement.booking().ask_again(from.node);
    engagement.restate(context);
  }
  context.notify(from, BookingsCompared{remnants_for(context, from.node), found_strays});
}

void Reckoning::on(Context& context, const Address& from, const BookingsCompared& answer) {
  answered_.insert(from.node);
  if (!review(context, from.node, answer.remnants) && !answer.found_strays) squared_.insert(from.node);
}

bool Reckoning::review(Context& context, NodeId node, const Remnants& remnants) {
  const auto note_number = [&](const std::string& name) {
    if (origin_of_booking(name) == context.roster().own().name)
      portfolio_.pass_over(context, booking_number(name).value_or(0));
  };
  for (const auto& [name, moves] : remnants.inherited) {
    note_number(name);
    std::optional<BookingRecord> record = portfolio_.record_of(context, name);
    if (!record || record->moves >= moves || record->heir) continue;
    context.tally("restored booking gave way");
    record->heir = node;
    record->heir_has_it = true;
    portfolio_.take_up(std::move(*record)).store(context);
  }
  bool found_strays = false;
  for (const reservation::Commitment& hold : remnants.holds) {
    note_number(hold.booking);
    found_strays |= review(context, node, hold);
  }
  for (const Statement& tab : remnants.tabs) found_strays |= review(context, tab);
  return found_strays;
}

bool Reckoning::review(Context& context, NodeId node, reservation::Commitment hold) {
  const std::optional<BookingRecord> record = portfolio_.record_of(context, hold.booking);
  if (record && record->heir) return false;
  if (Engagement* engagement = portfolio_.find(hold.booking)) {
    // It may have left this node and come back since the backup.
    engagement->record().moves = std::max(engagement->record().moves, hold.moves);
    const std::vector<reservation::Part>& parts = engagement->booking().parts();
    if (hold.part < parts.size() && parts[hold.part].share.seller.node == node && parts[hold.part].is_live())
      return false;
  }
  context.tally("stray cores released");
  hold.hold.stage = reservation::Stage::released;
  context.notify(address_at(node, kinds::resource), CommitCores{std::move(hold)});
  return true;
}

bool Reckoning::review(Context& context, Statement tab) const {
  const std::string name = booking_name(booking_of_tab(tab.job), context.roster().name_of(tab.job.origin));
  if (const std::optional<BookingRecord> record = portfolio_.record_of(context, name)) {
    const std::vector<reservation::Dealing> dealings = record->booking.dealings();
    const bool is_known = dealing_of_tab(tab.job) < dealings.size();
    if (is_known && !record->is_settled()) return false;
    if (is_known && !record->heir) tab.charges = dealings[dealing_of_tab(tab.job)].charges;
  }
  context.tally("stray credits released");
  ++tab.serial;
  context.notify(context.local(kinds::teller), tab);
  return true;
}

/// Nobody can tell what became of a booking whose time has passed since the backup, so nobody pays for it.
void Reckoning::resume_bookings(Context& context) {
  holds_back_ = false;
  context.put(booking_tables::restored, {}, false);
  for (auto& [name, engagement] : portfolio_.unsettled()) {
    if (engagement.record().heir) continue;
    reservation::Booking& booking = engagement.booking();
    const reservation::Slot& slot = booking.slot();
    if (context.wall() >= (booking.status() == Status::claimed ? slot.end : slot.grace_end()))
      booking.annul(Status::cancelled);
    booking.ask_again();
    engagement.restate(context);
  }
}

void Reckoning::settle(Context& context) {
  if (began_at_ == never) return;
  const Duration age = context.now() - began_at_;
  const auto has_all = [&](const std::set<NodeId>& nodes) {
    return std::ranges::all_of(context.roster().current(), [&](NodeId node) { return nodes.contains(node); });
  };
  if (holds_back_ && (has_all(answered_) || age >= longest_holding_back)) resume_bookings(context);
  if (has_all(squared_) && age >= shortest_reckoning) {
    began_at_ = never;
    return context.erase(booking_tables::restored, {});
  }
  if (context.now() >= ask_at_) {
    ask_at_ = context.now() + std::clamp(age / 4, shortest_asking_gap, longest_asking_gap);
    for (const NodeId node : context.roster().current()) {
      if (!squared_.contains(node))
        context.notify(address_at(node, kinds::booking), CompareBookings{remnants_for(context, node)});
    }
  }
  context.wake_at(ask_at_);
}

}  // namespace souk
