// Hands the bookings of a draining node to the bank's node, which everyone can find, and on with the bank.
//
// The giver has stopped, on disk, before the heir hears of a booking. So whichever of them crashes, and when,
// at most one looks after it and it is not lost.
#pragma once

#include "agents/booking/portfolio.hpp"
#include "agents/protocol/job_protocol.hpp"

namespace souk {

/// Repeated until it is answered by Inherited.
struct Bequest {
  BookingRecord record;
  SOUK_MESSAGE(Bequest, record)
};

struct Inherited {
  std::string booking;
  std::uint32_t moves = 0;
  SOUK_MESSAGE(Inherited, booking, moves)
};

/// From the node where a booking was made, which does not have it, to the bank's: a job's Attend or Query.
struct Referral {
  Envelope question;
  SOUK_MESSAGE(Referral, question)
};

class Succession {
 public:
  explicit Succession(Portfolio& portfolio) : portfolio_(portfolio) {}

  void receive(Context& context, const Envelope& envelope);
  /// `negotiated` is the booking that has to stay for now.
  void settle(Context& context, const std::string& negotiated);
  /// For a question about a booking that has no engagement here. If another node may know, that one is asked.
  bool is_over(Context& context, const std::string& name, const Envelope& question, bool is_referred);

 private:
  void on(Context& context, const Address& from, const MoveHome& order);
  void on(Context& context, const Address& from, Bequest bequest);
  void on(Context& context, const Address& from, const Inherited& receipt);
  void bequeath(Context& context, BookingRecord record, NodeId heir);
  void repeat_bequests(Context& context, NodeId seat);

  Portfolio& portfolio_;
  bool is_leaving_ = false;
  /// Since when this node has known itself to be the bank's.
  Instant seated_at_ = never;
  Instant repeat_at_;
};

}  // namespace souk
