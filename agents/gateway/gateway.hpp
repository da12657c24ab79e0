// The part of a resource agent that sells a batch system: it makes its offer, and turns demand into pilots.
#pragma once

#include "agents/gateway/pilots.hpp"
#include "agents/protocol/node_protocol.hpp"

namespace souk {

/// Pilots have this label, with their gateway's name as the value.
inline constexpr const char* gateway_label = "gateway";

class Gateway {
 public:
  /// The profile must have a batch pool.
  explicit Gateway(const NodeProfile& profile) : profile_(profile), pool_(*profile.batch) {}

  void start(Context& context) { pilots_.start(context); }
  /// Returns true if the message was one of this class's.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);
  /// The pilots drain and stop with their gateway.
  void follow(Context& context, const SetDrain& drain, bool is_stopping);

  bool has_pilots() const { return pilots_.any(); }
  /// These two are for the routers.
  std::uint32_t free_cores() const { return std::min(survey_.free_cores, pool_.limit * pool_.pilot.cpus); }
  Summary summary(const Roster& roster) const;
  BatchState state(const Context& context) const;
  /// With the terms for such tasks, their files aside.
  BatchState state_for(const Context& context, const Needs& needs) const;

 private:
  struct Call {
    WantPilots want;
    Instant expires;
  };

  Labels pilot_labels(const Roster& roster) const;
  std::uint64_t pilots_wanted(const Context& context) const;
  void keep_surveyed(Context& context);

  const NodeProfile& profile_;
  const BatchPool& pool_;
  Pilots pilots_;
  bool is_open_ = true;
  std::map<std::pair<Address, std::uint64_t>, Call> calls_;
  Instant wanted_at_ = never;
  BatchSurveyed survey_;
  /// Never, while an answer is awaited.
  Instant surveyed_at_ = Instant() - 24h;
  std::uint64_t turnover_seen_ = 0;
};

}  // namespace souk
