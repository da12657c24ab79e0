// Carries parcels to users' agents: along the trail that they leave, or by way of their job's home.
#pragma once

#include "agents/guest/lodgers.hpp"
#include "agents/guest/wards.hpp"

namespace souk {

class PostOffice {
 public:
  PostOffice(const Grant& charter, Lodgers& lodgers, const Wards& wards)
      : charter_(charter), lodgers_(lodgers), wards_(wards) {}

  void post(Context& context, Lodger& sender, std::vector<std::pair<GuestName, Letter>>&& letters);
  /// Sends again what has gone too long without a receipt.
  void resend_if_due(Context& context, Lodger& sender);
  /// Takes in letters that had to wait for room, after a turn has made some.
  void take_early_letters(Context& context, Lodger& receiver);
  void route(Context& context, Parcel parcel);
  /// Mail for that job has bounced.
  void on_job_gone(const JobId& job);

  void learn(const Whereabouts& place, Instant now);
  void forget(const GuestName& name) { trails_.erase(name); }
  void expire(Instant now);

 private:
  struct Trail {
    Whereabouts place;
    Instant since;
  };

  void deliver(Context& context, Lodger& lodger, Parcel parcel);
  void send_home(Context& context, const Parcel& parcel);
  void report_absence(Context& context, const Parcel& parcel);
  void await_receipts(Lodger& sender, Duration gap, Instant now);

  const Grant& charter_;
  Lodgers& lodgers_;
  const Wards& wards_;
  std::map<GuestName, Trail> trails_;
};

}  // namespace souk
