// Drives one booking: keeps it on disk, and keeps its nodes, its jobs and the bank in step with it.
#pragma once

#include "agents/booking/booking_record.hpp"
#include "agents/booking/canvass.hpp"
#include "agents/protocol/bank_protocol.hpp"
#include "agents/protocol/market_protocol.hpp"

namespace souk {

/// The bank's tab for one of a booking's dealings. No job has such a number.
AgentId tab_of_booking(NodeId origin, std::uint64_t number, std::uint64_t dealing);
std::uint64_t booking_of_tab(const AgentId& tab);
std::uint64_t dealing_of_tab(const AgentId& tab);

/// From a booking agent to itself.
struct BookingSaved {
  std::string booking;
  std::uint64_t token = 0;
  SOUK_MESSAGE(BookingSaved, booking, token)
};

class Engagement {
 public:
  Engagement(BookingRecord record, std::set<NodeId>& silent) : record_(std::move(record)), silent_(silent) {}

  const BookingRecord& record() const { return record_; }
  /// Both are to be saved after any change.
  BookingRecord& record() { return record_; }
  reservation::Booking& booking() { return record_.booking; }
  /// For asking nodes for offers.
  Needs needs() const;
  void save(Context& context);
  /// As `save`, but the bank hears nothing, or everything anew.
  void store(Context& context);
  void restate(Context& context);

  void on(Context& context, const Address& from, const BookingSaved& saved);
  void on(Context& context, const Address& from, const CoresCommitted& answer);
  void on(Context& context, const Address& from, const OfferCores& offer);
  void on(Context& context, const Address& from, const Cover& cover);
  void on(Context& context, const Address& from, const Attend& attendance);
  void on(Context& context, const Address& from, const Query& query);
  /// Returns the booking if it was made for that job.
  void on_end_of(Context& context, const JobId& job);
  void on_restart_of(const Context& context, NodeId node);
  void settle(Context& context);

  /// The bank's answer to the customer's latest statement, if it has come.
  const std::optional<Cover>& cover() const { return cover_; }
  bool is_saved() const { return !unsaved_; }
  bool is_done_with() const { return record_.is_settled() && is_saved(); }

 private:
  void state_dealings(Context& context);
  bool suspect_the_silent(Context& context);
  WallTime last_call_for_job() const;
  bool advance(Context& context);
  void watch_job(Context& context);
  bool mend(Context& context);
  void tell_nodes(Context& context);
  void tell_visitors(Context& context);
  void pass_on(Context& context, const Query& query) const;
  Itinerary itinerary() const;

  BookingRecord record_;
  std::set<NodeId>& silent_;
  /// The token of the latest write, until that is on disk.
  std::optional<std::uint64_t> unsaved_;
  std::vector<reservation::Dealing> stated_;
  std::uint64_t customers_serial_ = 0;
  std::optional<Cover> cover_;
  /// By node, since the first question that it has not answered.
  std::map<NodeId, Instant> unanswered_since_;
  Instant awake_since_ = never;
  Instant job_heard_at_ = never;
  Instant ask_job_at_;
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
