// The home of the bookings that are made at one node. It takes clients' orders, one at a time so that they do
// not compete for the same cores, and answers once every node and the bank have agreed.
#pragma once

#include <deque>

#include "agents/booking/engagement.hpp"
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
    /// Of the booking to change.
    std::optional<std::uint64_t> changes;
    Instant give_up_at;
    std::uint32_t tries = 0;
  };

  void on(Context& context, const Address& from, const Reserve& order);
  void on(Context& context, const Address& from, const ChangeBooking& order);
  void on(Context& context, const Address& from, const CancelBooking& order);
  void on(Context& context, const Address& from, const ListBookings& question) const;
  void on(Context& context, const Address& from, const OfferCores& offer);
  void on(Context& context, const Address& from, const Attend& attendance);
  void on(Context& context, const Address& from, const Query& query);
  Engagement* find(std::uint64_t number);
  Engagement* find(const std::string& name, const std::string& account);
  /// Refuses the client unless it has an open booking of that number.
  Engagement* find_open(Context& context, const Address& client, std::uint64_t number);
  void enqueue(Context& context, Order order);
  /// These return true when the first order has been answered.
  bool negotiate(Context& context, Order& order);
  bool propose(Context& context, const Order& order, const Canvass& canvass);
  bool conclude(Context& context, Order& order, Engagement& engagement);
  void file_away(Context& context);

  std::uint64_t last_number_ = 0;
  /// The others are only on disk.
  std::map<std::uint64_t, Engagement> unsettled_;
  std::deque<Order> orders_;
  /// For the first order: its round of offers, and then the booking that holds its proposal.
  std::optional<Canvass> canvass_;
  std::optional<std::uint64_t> proposed_;
  std::set<NodeId> silent_;
};

}  // namespace souk
