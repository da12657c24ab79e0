// Drives one booking: keeps it on disk, and keeps its nodes, its jobs and the bank in step with it.
#pragma once

#include "agents/booking/canvass.hpp"
#include "agents/protocol/bank_protocol.hpp"
#include "agents/protocol/market_protocol.hpp"

namespace souk {

/// By number.
inline constexpr Table booking_table{first_agent_table};

struct BookingRecord {
  std::uint64_t number = 0;
  reservation::Booking booking;
  Needs needs;
  /// Of the latest statements to the bank.
  std::uint64_t serial = 0;
  SOUK_FIELDS(number, booking, needs, serial)

  /// It has ended, and every node has heard.
  bool is_settled() const {
    return !booking.is_open() && std::ranges::all_of(booking.parts(), &reservation::Part::is_agreed);
  }
};

/// The bank's tab for one of a booking's dealings. No job has such a number.
AgentId tab_of_booking(NodeId home, std::uint64_t number, std::uint64_t dealing);
std::uint64_t booking_of_tab(const AgentId& tab);

/// From a booking agent to itself.
struct BookingSaved {
  std::uint64_t number = 0;
  std::uint64_t writes = 0;
  SOUK_MESSAGE(BookingSaved, number, writes)
};

class Engagement {
 public:
  Engagement(BookingRecord record, std::set<NodeId>& silent) : record_(std::move(record)), silent_(silent) {}

  const BookingRecord& record() const { return record_; }
  /// To be saved after any change.
  reservation::Booking& booking() { return record_.booking; }
  void save(Context& context);

  void on(Context& context, const Address& from, const BookingSaved& saved);
  void on(Context& context, const Address& from, const CoresCommitted& answer);
  void on(Context& context, const Address& from, const OfferCores& offer);
  void on(Context& context, const Address& from, const Cover& cover);
  void on(Context& context, const Address& from, const Attend& attendance);
  void on(Context& context, const Address& from, const Query& query);
  void on_restart_of(const Context& context, NodeId node);
  void settle(Context& context);

  /// The bank's answer to the customer's latest statement, if it has come.
  const std::optional<Cover>& cover() const { return cover_; }
  bool is_done_with() const { return record_.is_settled() && writes_saved_ == writes_; }

 private:
  void state_dealings(Context& context);
  bool suspect_the_silent(Context& context);
  bool mend(Context& context);
  void tell_nodes(Context& context);
  void tell_visitors(Context& context);
  void pass_on(Context& context, const Query& query) const;
  Itinerary itinerary() const;

  BookingRecord record_;
  std::set<NodeId>& silent_;
  std::uint64_t writes_ = 0;
  std::uint64_t writes_saved_ = 0;
  std::vector<reservation::Dealing> stated_;
  std::uint64_t customers_serial_ = 0;
  std::optional<Cover> cover_;
  /// By node, since the first question that it has not answered.
  std::map<NodeId, Instant> unanswered_since_;
  Instant awake_since_ = never;
  Instant tell_at_;
  Duration gap_{};
  std::optional<Canvass> canvass_;
  Instant rescue_at_;
  Instant back_up_at_;
  /// The jobs that attend and the brokers that ask, each until it is forgotten.
  std::map<Address, Instant> jobs_;
  std::map<std::pair<Address, std::uint64_t>, std::pair<Query, Instant>> queries_;
  double finished_core_hours_ = 0;
};

}  // namespace souk
