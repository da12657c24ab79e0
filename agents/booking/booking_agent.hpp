// The home of the bookings that are made at one node, or have moved to it. It takes clients' orders, one at a
// time so that they do not compete for the same cores, and answers once every node and the bank have agreed.
#pragma once

#include <deque>

#include "agents/booking/reckoning.hpp"
#include "agents/booking/succession.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class BookingAgent final : public Agent {
 public:
  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  void on_restart_of(Context& context, NodeId node) override;

 private:
  struct Order {
    Address client;
    Needs needs;
    reservation::Slot slot;
    /// The booking to change, if any.
    std::string changes;
    bool is_for_job = false;
    Instant give_up_at;
    std::uint32_t tries = 0;
  };

  void on(Context& context, const Address& from, const Reserve& order);
  void on(Context& context, const Address& from, const ChangeBooking& order);
  void on(Context& context, const Address& from, const CancelBooking& order);
  void on(Context& context, const Address& from, const ListBookings& question) const;
  void on(Context& context, const Address& from, const OfferCores& offer);
  void on(Context& context, const Address& from, const Cover& cover);
  void on(Context& context, const Address& from, const JobStatus& status);
  void on(Context& context, const Address& from, const Undeliverable& bounce);
  void on_end_of(Context& context, const JobId& job);
  /// Takes a job's Attend or Query.
  void visit(Context& context, const Envelope& envelope, bool is_referred);
  /// Refuses the client unless it has an open booking of that name.
  Engagement* find_open(Context& context, const Address& client, const std::string& name);
  void enqueue(Context& context, Order order);
  /// These return true when the first order has been answered.
  bool negotiate(Context& context, Order& order);
  bool propose(Context& context, const Order& order, const Canvass& canvass);
  bool conclude(Context& context, Order& order, Engagement& engagement);

  Portfolio portfolio_;
  Succession succession_{portfolio_};
  Reckoning reckoning_{portfolio_};
  std::deque<Order> orders_;
  /// For the first order: its round of offers, and then the booking that holds its proposal.
  std::optional<Canvass> canvass_;
  std::string proposed_;
};

}  // namespace souk
