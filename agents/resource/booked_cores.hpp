// A node's side of bookings: it makes offers, keeps its diary on disk, and hands over the cores on time.
#pragma once

#include "agents/protocol/booking_protocol.hpp"
#include "agents/resource/advertiser.hpp"

namespace souk {

/// One record.
inline constexpr Table diary_table{first_agent_table + 8};

class BookedCores {
 public:
  BookedCores(const NodeProfile& profile, Enforcer& enforcer, Advertiser& advertiser)
      : profile_(profile), enforcer_(enforcer), advertiser_(advertiser) {}

  void load(const Records& records);
  void on(Context& context, const Address& from, const RequestCores& request, const Reliability& reliability);
  /// A node that drains breaks its bookings.
  void on(Context& context, const Address& from, const CommitCores& order, bool cannot_serve);
  void settle(Context& context);

 private:
  std::uint32_t limit() const {
    return reservation::bookable_cores(profile_.capacity.cpus, profile_.booking_share);
  }

  const NodeProfile& profile_;
  Enforcer& enforcer_;
  Advertiser& advertiser_;
  reservation::Diary diary_;
  Instant review_at_;
};

}  // namespace souk
