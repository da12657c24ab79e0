// A host's place in its node's auction: the cores that it holds, what it bids, and the bills that it sends
// home.
#pragma once

#include "agents/protocol/guest_protocol.hpp"
#include "agents/task/haggler.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Tenancy {
 public:
  explicit Tenancy(const Grant& charter) : charter_(charter) {}

  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void on(const Allotment& allotment);
  /// Gives up cores that have stood idle for a while, or that another job may be due.
  void trim(Context& context, std::uint32_t busy, std::uint64_t wanted);
  void claim(Context& context, std::uint32_t busy, std::uint64_t wanted);
  /// Has the bill brought up to date and sent home by the next `settle`.
  void settle_up();
  void leave(Context& context);
  /// What the agents here would bid, if they all have a bid of their own.
  void propose(std::optional<double> credits_an_hour) { proposal_ = credits_an_hour; }

  std::uint32_t cores() const { return cores_; }
  /// The most that the job may bid here. Nothing if it shares its account's default bid.
  std::optional<Rate> limit() const { return haggler_.bid(); }
  bool is_charged() const { return haggler_.bill().has_value(); }
  bool is_outbid(Instant now) const;

 private:
  void send_bill(Context& context, bool is_bidding);

  const Grant& charter_;
  Haggler haggler_;
  std::optional<double> proposal_;
  std::uint32_t cores_ = 0;
  std::optional<Claim> claimed_;
  Instant all_used_at_;
  Instant yield_at_;
  Instant served_at_;
  Bill sent_;
  Instant bill_at_;
  bool was_bidding_ = false;
  bool is_settling_up_ = false;
};

}  // namespace souk
