#include "agents/booking/booking_agent.hpp"

#include <fmt/format.h>

#include "agents/booking/names.hpp"
#include "agents/job/limits.hpp"

namespace souk {
namespace {

using reservation::Booking;
using reservation::Status;

constexpr Duration patience_with_offers = 1500ms;
constexpr Duration patience_with_commits = 8s;
/// Less than a client waits, so that nothing is booked for one that has given up.
constexpr Duration longest_queueing = 30s;
/// A node may sell the cores to another home between its offer and the commit.
constexpr std::uint32_t most_tries = 3;
constexpr Duration reach_of_counter_offers = 7 * 24h;
constexpr std::ptrdiff_t open_bookings_an_account = 100;
/// For the job that a booking is made for to be submitted.
constexpr Duration time_to_submit = 2min;
constexpr std::uint32_t most_cores = 1'000'000;

std::string objection_to(const reservation::Slot& slot, const Needs& needs, WallTime now) {
  const std::uint32_t width = needs.requirements.cpus;
  if (slot.cores == 0 || slot.cores > most_cores) return fmt::format("--cpus needs 1 to {}", most_cores);
  if (width == 0 || slot.cores % width != 0) return "--cpus must be a multiple of --task-cpus";
  if (std::string objection = reservation::objection_to(slot, now); !objection.empty()) return objection;
  return pack(needs).size() > limits::needs_bytes ? "the labels and paths are too long; give fewer" : "";
}

void refuse(Context& context, const Address& client, std::string sentence, bool bad_input = false) {
  context.send(client, Refusal{bad_input, std::move(sentence)});
}

/// As the user at the node where it was made knows it.
std::string label_for(const Context& context, const std::string& name) {
  return origin_of_booking(name) == context.roster().own().name ? name.substr(0, name.find('@'))
                                                                : name.substr(0, limits::name_bytes);
}

std::string no_such_booking(const Context& context, const std::string& name) {
  return fmt::format("there is no reservation {}; `souk reservations` lists yours", label_for(context, name));
}

}  // namespace

void BookingAgent::start(Context& context) {
  portfolio_.load(context);
  reckoning_.start(context);
}

void BookingAgent::receive(Context& context, const Envelope& envelope) {
  const Address& from = envelope.from;
  dispatch<Reserve, ChangeBooking, CancelBooking, ListBookings, OfferCores, Cover, JobStatus, Undeliverable>(
      envelope, [&](const auto& message) { on(context, from, message); });
  dispatch<BookingSaved>(envelope, [&](const BookingSaved& saved) {
    const auto found = portfolio_.unsettled().find(saved.booking);
    if (found != portfolio_.unsettled().end()) found->second.on(context, from, saved);
  });
  dispatch<CoresCommitted>(envelope, [&](const CoresCommitted& answer) {
    if (Engagement* engagement = portfolio_.find(answer.booking)) engagement->on(context, from, answer);
  });
  dispatch<Referral>(envelope, [&](const Referral& referral) { visit(context, referral.question, true); });
  visit(context, envelope, false);
  succession_.receive(context, envelope);
  reckoning_.receive(context, envelope);
}

void BookingAgent::on(Context& context, const Address& from, const OfferCores& offer) {
  portfolio_.silent().erase(from.node);
  if (canvass_) canvass_->on(context, from.node, offer);
  for (auto& [name, engagement] : portfolio_.unsettled()) engagement.on(context, from, offer);
}

void BookingAgent::on(Context& context, const Address& from, const Cover& cover) {
  const std::string name =
      booking_name(booking_of_tab(cover.job), context.roster().name_of(cover.job.origin));
  if (Engagement* engagement = portfolio_.find(name)) engagement->on(context, from, cover);
}

void BookingAgent::on(Context& context, const Address& from, const JobStatus& status) {
  if (status.finished) on_end_of(context, from.agent);
}

void BookingAgent::on(Context& context, const Address& from, const Undeliverable& bounce) {
  if (bounce.original == AskStatus::type) on_end_of(context, from.agent);
}

void BookingAgent::on_end_of(Context& context, const JobId& job) {
  for (auto& [name, engagement] : portfolio_.unsettled()) {
    if (!engagement.record().heir) engagement.on_end_of(context, job);
  }
}

void BookingAgent::visit(Context& context, const Envelope& envelope, bool is_referred) {
  const auto serve = [&](const auto& question, const std::string& name, const std::string& account) {
    Engagement* engagement = portfolio_.find(name);
    if (engagement == nullptr) return !succession_.is_over(context, name, envelope, is_referred);
    if (engagement->booking().account() != account) return false;
    if (!is_referred) engagement->on(context, envelope.from, question);
    return true;
  };
  dispatch<Attend>(envelope, [&](const Attend& attendance) {
    if (!serve(attendance, attendance.booking, attendance.account))
      context.notify(envelope.from, Itinerary{attendance.booking});
  });
  dispatch<Query>(envelope, [&](const Query& query) {
    if (!serve(query, query.needs.reservation, query.needs.account))
      context.notify(query.buyer, Unbooked{query.token});
  });
}

void BookingAgent::on_restart_of(Context& context, NodeId node) {
  portfolio_.silent().erase(node);
  for (auto& [name, engagement] : portfolio_.unsettled()) engagement.on_restart_of(context, node);
}

void BookingAgent::on(Context& context, const Address& from, const ListBookings& question) const {
  BookingList answer;
  const auto add = [&](const BookingRecord& record) {
    const Booking& booking = record.booking;
    const bool was_made = booking.status() != Status::proposed && booking.status() != Status::refused;
    if (!was_made || !acts_for(from, booking.account())) return;
    if (record.heir) answer.heir = record.heir;
    if (!record.heir) answer.bookings.push_back(booking);
  };
  if (!question.only) {
    for (const BookingRecord& record : portfolio_.all(context)) add(record);
  } else if (const auto record = portfolio_.record_of(context, *question.only)) {
    add(*record);
  }
  context.send(from, answer);
}

Engagement* BookingAgent::find_open(Context& context, const Address& client, const std::string& name) {
  const std::optional<BookingRecord> record = portfolio_.record_of(context, name);
  if (!record || !acts_for(client, record->booking.account())) {
    refuse(context, client, no_such_booking(context, name), true);
  } else if (record->heir) {
    refuse(context, client,
           fmt::format("reservation {} has just moved to another node; try again", label_for(context, name)));
  } else if (!record->booking.is_open()) {
    refuse(context, client,
           fmt::format("reservation {} is over ({}); make another with `souk reserve`",
                       label_for(context, name), name_of(record->booking.status())));
  } else {
    return portfolio_.find(name);
  }
  return nullptr;
}

void BookingAgent::on(Context& context, const Address& from, const CancelBooking& order) {
  Engagement* engagement = find_open(context, from, order.booking);
  if (engagement == nullptr) return;
  Booking& booking = engagement->booking();
  engagement->record().awaits_its_job() ? booking.annul(Status::refused) : booking.cancel(context.wall());
  engagement->save(context);
  context.send(from, BookingList{{booking}});
}

void BookingAgent::enqueue(Context& context, Order order) {
  if (std::string objection = objection_to(order.slot, order.needs, context.wall()); !objection.empty())
    return refuse(context, order.client, std::move(objection), true);
  const std::string& account = order.needs.account;
  const auto open =
      std::ranges::count(orders_, account, [](const Order& other) { return other.needs.account; }) +
      std::ranges::count_if(portfolio_.unsettled(), [&](const auto& entry) {
        const Booking& booking = entry.second.record().booking;
        return booking.is_open() && booking.account() == account && !entry.second.record().heir &&
               entry.first != order.changes;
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
  enqueue(context, {from, order.needs, order.slot, "", order.is_for_job});
}

void BookingAgent::on(Context& context, const Address& from, const ChangeBooking& order) {
  if (const Engagement* engagement = find_open(context, from, order.booking))
    enqueue(context, {from, engagement->needs(), order.slot, order.booking});
}

bool BookingAgent::propose(Context& context, const Order& order, const Canvass& canvass) {
  Engagement* engagement = order.changes.empty() ? nullptr : find_open(context, order.client, order.changes);
  if (!order.changes.empty() && engagement == nullptr) return true;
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
    const std::uint64_t number = portfolio_.next_number(context);
    const Booking booking(booking_name(number, context.roster().own().name), order.needs.account);
    engagement = &portfolio_.take_up({context.node(), number, booking, order.needs});
    if (order.is_for_job) engagement->record().tie = JobTie{context.wall() + time_to_submit};
  }
  engagement->booking().propose(order.slot, width, shares);
  engagement->save(context);
  proposed_ = engagement->booking().name();
  return false;
}

bool BookingAgent::conclude(Context& context, Order& order, Engagement& engagement) {
  Booking& booking = engagement.booking();
  if (!booking.has_proposal()) {
    context.tally("commit refused");
    proposed_.clear();
    context.wake_at(context.now());
    if (++order.tries < most_tries) return false;
    refuse(context, order.client, "others were booking the same cores; try again");
    return true;
  }
  const Credits price = booking.dealings().front().hold;
  const std::optional<Cover> cover = engagement.cover();
  const bool is_paid = price == Credits{} || (cover && cover->cover >= price);
  if (is_paid && booking.is_proposal_agreed()) {
    context.tally(order.changes.empty() ? "booking made" : "booking changed");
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
  if (!proposed_.empty()) return conclude(context, order, portfolio_.unsettled().at(proposed_));
  if (!canvass_) {
    if (context.disk_is_full() || context.now() >= order.give_up_at) {
      refuse(context, order.client,
             context.disk_is_full() ? "the node's disk is full; make room" : "the node is busy; try again");
      return true;
    }
    canvass_.emplace(
        context,
        RequestCores{0, order.needs, order.slot, order.slot.end + reach_of_counter_offers, order.changes},
        portfolio_.silent(), patience_with_offers);
  }
  if (!canvass_->settle(context)) return false;
  const bool is_answered = propose(context, order, *canvass_);
  canvass_.reset();
  order.give_up_at = context.now() + patience_with_commits;
  context.wake_at(order.give_up_at);
  return is_answered;
}

void BookingAgent::settle(Context& context) {
  reckoning_.settle(context);
  if (reckoning_.holds_back()) return;
  while (!orders_.empty() && negotiate(context, orders_.front())) {
    orders_.pop_front();
    proposed_.clear();
  }
  succession_.settle(context, proposed_);
  for (auto& [name, engagement] : portfolio_.unsettled()) {
    if (engagement.record().heir) continue;
    if (engagement.booking().is_open() && context.roster().is_revoked(engagement.booking().account())) {
      engagement.booking().cancel(context.wall());
      engagement.save(context);
    }
    engagement.settle(context);
  }
  portfolio_.file_away(context, proposed_);
}

}  // namespace souk
