#include "agents/booking/booking_agent.hpp"

#include <fmt/format.h>

#include "agents/booking/names.hpp"
#include "agents/job/limits.hpp"

namespace souk {
namespace {

using reservation::Booking;
using reservation::Status;

constexpr Table number_table{first_agent_table + 1};

constexpr Duration patience_with_offers = 1500ms;
constexpr Duration patience_with_commits = 8s;
/// Less than a client waits, so that nothing is booked for one that has given up.
constexpr Duration longest_queueing = 30s;
/// A node may sell the cores to another home between its offer and the commit.
constexpr std::uint32_t most_tries = 3;
constexpr Duration reach_of_counter_offers = 7 * 24h;
constexpr std::ptrdiff_t open_bookings_an_account = 100;
constexpr std::uint64_t bookings_remembered = 1000;
constexpr std::uint32_t most_cores = 1'000'000;

std::string objection_to(const reservation::Slot& slot, const Needs& needs, WallTime now) {
  const std::uint32_t width = needs.requirements.cpus;
  if (slot.cores == 0 || slot.cores > most_cores) return fmt::format("--cpus needs 1 to {}", most_cores);
  if (width == 0 || slot.cores % width != 0) return "--cpus must be a multiple of --task-cpus";
  if (slot.start > now + reservation::furthest_start)
    return "a reservation may start 30 days ahead at most; give an earlier --start";
  if (slot.start < now - 1min || slot.end <= std::max(slot.start, now))
    return "that time has passed; give a later --start";
  if (slot.end > slot.start + reservation::longest_booking)
    return "a reservation may last 24h at most; make several";
  return pack(needs).size() > limits::needs_bytes ? "the labels and paths are too long; give fewer" : "";
}

void refuse(Context& context, const Address& client, std::string sentence, bool bad_input = false) {
  context.send(client, Refusal{bad_input, std::move(sentence)});
}

std::string no_such_booking(std::uint64_t number) {
  return fmt::format("there is no reservation r{}; `souk reservations` lists yours", number);
}

}  // namespace

/// A proposal that a restart has interrupted is withdrawn, since its client has gone.
void BookingAgent::start(Context& context) {
  last_number_ = context.records().get<std::uint64_t>(number_table, {}).value_or(0);
  context.records().for_each<BookingRecord>(booking_table, [&](const BookingRecord& record) {
    if (record.is_settled()) return;
    Engagement& engagement = unsettled_.try_emplace(record.number, record, silent_).first->second;
    if (!record.booking.has_proposal()) return;
    context.tally("interrupted booking withdrawn");
    engagement.booking().withdraw_proposal();
    engagement.save(context);
  });
}

Engagement* BookingAgent::find(std::uint64_t number) {
  const auto found = unsettled_.find(number);
  return found == unsettled_.end() ? nullptr : &found->second;
}

Engagement* BookingAgent::find(const std::string& name, const std::string& account) {
  Engagement* engagement = find(booking_number(name).value_or(0));
  return engagement != nullptr && engagement->booking().account() == account ? engagement : nullptr;
}

void BookingAgent::receive(Context& context, const Envelope& envelope) {
  const Address& from = envelope.from;
  const auto pass = [&](std::uint64_t number, const auto& message) {
    if (Engagement* engagement = find(number)) engagement->on(context, from, message);
  };
  dispatch<Reserve, ChangeBooking, CancelBooking, ListBookings, OfferCores, Attend, Query>(
      envelope, [&](const auto& message) { on(context, from, message); });
  dispatch<BookingSaved>(envelope, [&](const BookingSaved& saved) { pass(saved.number, saved); });
  dispatch<Cover>(envelope, [&](const Cover& cover) { pass(booking_of_tab(cover.job), cover); });
  dispatch<CoresCommitted>(envelope, [&](const CoresCommitted& answer) {
    pass(booking_number(answer.booking).value_or(0), answer);
  });
}

void BookingAgent::on(Context& context, const Address& from, const OfferCores& offer) {
  silent_.erase(from.node);
  if (canvass_) canvass_->on(context, from.node, offer);
  for (auto& [number, engagement] : unsettled_) engagement.on(context, from, offer);
}

void BookingAgent::on(Context& context, const Address& from, const Attend& attendance) {
  Engagement* engagement = find(attendance.booking, attendance.account);
  engagement == nullptr ? context.notify(from, Itinerary{attendance.booking})
                        : engagement->on(context, from, attendance);
}

void BookingAgent::on(Context& context, const Address& from, const Query& query) {
  Engagement* engagement = find(query.needs.reservation, query.needs.account);
  engagement == nullptr ? context.notify(query.buyer, Unbooked{query.token})
                        : engagement->on(context, from, query);
}

void BookingAgent::on_restart_of(Context& context, NodeId node) {
  silent_.erase(node);
  for (auto& [number, engagement] : unsettled_) engagement.on_restart_of(context, node);
}

void BookingAgent::on(Context& context, const Address& from, const ListBookings& question) const {
  BookingList answer;
  const auto add = [&](const BookingRecord& record) {
    const Booking& booking = record.booking;
    const bool was_made = booking.status() != Status::proposed && booking.status() != Status::refused;
    if (was_made && acts_for(from, booking.account())) answer.bookings.push_back(booking);
  };
  if (!question.only) {
    context.records().for_each<BookingRecord>(booking_table, add);
  } else if (const auto record = context.records().get<BookingRecord>(booking_table, {*question.only})) {
    add(*record);
  }
  if (question.only && answer.bookings.empty())
    return context.notify(from, Refusal{true, no_such_booking(*question.only)});
  context.notify(from, answer);
}

Engagement* BookingAgent::find_open(Context& context, const Address& client, std::uint64_t number) {
  Engagement* engagement = find(number);
  const auto record = engagement != nullptr ? engagement->record()
                                            : context.records().get<BookingRecord>(booking_table, {number});
  if (!record || !acts_for(client, record->booking.account())) {
    refuse(context, client, no_such_booking(number), true);
  } else if (!record->booking.is_open()) {
    refuse(context, client,
           fmt::format("reservation r{} is over ({}); make another with `souk reserve`", number,
                       name_of(record->booking.status())));
  } else {
    return engagement;
  }
  return nullptr;
}

void BookingAgent::on(Context& context, const Address& from, const CancelBooking& order) {
  Engagement* engagement = find_open(context, from, order.number);
  if (engagement == nullptr) return;
  engagement->booking().cancel(context.wall());
  engagement->save(context);
  context.send(from, BookingList{{engagement->booking()}});
}

void BookingAgent::enqueue(Context& context, Order order) {
  if (std::string objection = objection_to(order.slot, order.needs, context.wall()); !objection.empty())
    return refuse(context, order.client, std::move(objection), true);
  const std::string& account = order.needs.account;
  const auto open =
      std::ranges::count(orders_, account, [](const Order& other) { return other.needs.account; }) +
      std::ranges::count_if(unsettled_, [&](const auto& entry) {
        const Booking& booking = entry.second.record().booking;
        return booking.is_open() && booking.account() == account && entry.first != order.changes;
      });
  if (open >= open_bookings_an_account) {
    return refuse(context, order.client,
                  fmt::format("an account may have {} open reservations at a node; cancel some",
                              open_bookings_an_account));
  }
  order.give_up_at = context.now() + longest_queueing;
  orders_.push_back(std::move(order));
}

void BookingAgent::on(Context& context, const Address& from, const Reserve& order) {
  if (!acts_for(from, order.needs.account))
    return refuse(context, from, "that node has not heard of your account yet; try again");
  if (context.roster().own().is_transient)
    return refuse(context, from, "that node will stop by itself, and holds no reservations; book at another");
  enqueue(context, {from, order.needs, order.slot});
}

void BookingAgent::on(Context& context, const Address& from, const ChangeBooking& order) {
  if (const Engagement* engagement = find_open(context, from, order.number))
    enqueue(context, {from, engagement->record().needs, order.slot, order.number});
}

bool BookingAgent::propose(Context& context, const Order& order, const Canvass& canvass) {
  Engagement* engagement = order.changes ? find_open(context, order.client, *order.changes) : nullptr;
  if (order.changes && engagement == nullptr) return true;
  if (engagement != nullptr && engagement->booking().status() != Status::booked) {
    refuse(context, order.client, "a job has claimed that reservation; cancel it, or make another");
    return true;
  }
  const std::uint32_t width = order.needs.requirements.cpus;
  const std::vector<reservation::Share> shares = canvass.pools().allocate(order.slot, width);
  if (shares.empty()) {
    context.send(order.client, canvass.counter_offers(context.roster()));
    return true;
  }
  if (engagement == nullptr) {
    context.put(number_table, {}, ++last_number_);
    const Booking booking(booking_name(last_number_, context.roster().own().name), order.needs.account);
    engagement =
        &unsettled_.try_emplace(last_number_, BookingRecord{last_number_, booking, order.needs}, silent_)
             .first->second;
  }
  engagement->booking().propose(order.slot, width, shares);
  engagement->save(context);
  proposed_ = engagement->record().number;
  return false;
}

bool BookingAgent::conclude(Context& context, Order& order, Engagement& engagement) {
  Booking& booking = engagement.booking();
  if (!booking.has_proposal()) {
    context.tally("commit refused");
    proposed_.reset();
    context.wake_at(context.now());
    if (++order.tries < most_tries) return false;
    refuse(context, order.client, "others were booking the same cores; try again");
    return true;
  }
  const Credits price = booking.dealings().front().hold;
  const std::optional<Cover> cover = engagement.cover();
  const bool is_paid = price == Credits{} || (cover && cover->cover >= price);
  if (is_paid && booking.is_proposal_agreed()) {
    context.tally(order.changes ? "booking changed" : "booking made");
    booking.confirm();
    engagement.save(context);
    context.send(order.client, BookingList{{booking}});
    return true;
  }
  if ((is_paid || !cover) && context.now() < order.give_up_at)
    return context.wake_at(order.give_up_at), false;
  booking.withdraw_proposal();
  engagement.save(context);
  refuse(context, order.client,
         is_paid ? "a node stopped answering, so nothing was changed or booked; try again"
         : cover ? fmt::format(
                       "it costs {:.6g} credits, and account {} has {:.6g}; book less, or wait for income",
                       price.whole(), booking.account(), cover->cover.whole())
                 : "the bank does not answer, and a reservation is paid ahead; see `souk accounts`");
  return true;
}

bool BookingAgent::negotiate(Context& context, Order& order) {
  if (proposed_) return conclude(context, order, unsettled_.at(*proposed_));
  if (!canvass_) {
    if (context.disk_is_full() || context.now() >= order.give_up_at) {
      refuse(context, order.client,
             context.disk_is_full() ? "the node's disk is full; make room" : "the node is busy; try again");
      return true;
    }
    const Engagement* old = order.changes ? find(*order.changes) : nullptr;
    canvass_.emplace(context,
                     RequestCores{0, order.needs, order.slot, order.slot.end + reach_of_counter_offers,
                                  old == nullptr ? "" : old->record().booking.name()},
                     silent_, patience_with_offers);
  }
  if (!canvass_->settle(context)) return false;
  const bool is_answered = propose(context, order, *canvass_);
  canvass_.reset();
  order.give_up_at = context.now() + patience_with_commits;
  context.wake_at(order.give_up_at);
  return is_answered;
}

void BookingAgent::file_away(Context& context) {
  std::erase_if(unsettled_, [&](const auto& entry) {
    const auto& [number, engagement] = entry;
    if (!engagement.is_done_with() || number == proposed_) return false;
    if (number + bookings_remembered < last_number_) context.erase(booking_table, {number});
    if (number > bookings_remembered && !unsettled_.contains(number - bookings_remembered))
      context.erase(booking_table, {number - bookings_remembered});
    return true;
  });
}

void BookingAgent::settle(Context& context) {
  while (!orders_.empty() && negotiate(context, orders_.front())) {
    orders_.pop_front();
    proposed_.reset();
  }
  for (auto& [number, engagement] : unsettled_) {
    if (engagement.booking().is_open() && context.roster().is_revoked(engagement.booking().account())) {
      engagement.booking().cancel(context.wall());
      engagement.save(context);
    }
    engagement.settle(context);
  }
  file_away(context);
}

}  // namespace souk
