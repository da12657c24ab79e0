// Has the host measured, keeps its record on disk, and knows its forecast.
#pragma once

#include "market/forecast.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Lookout {
 public:
  void start(Context& context);
  /// Returns true if the message was a measurement, and so the outlook is new.
  bool receive(Context& context, const Envelope& envelope);
  void settle(Context& context);

  const HostRecord& record() const { return record_; }
  const HostOutlook& outlook() const { return outlook_; }

 private:
  HostRecord record_;
  HostOutlook outlook_;
  Instant measure_at_;
};

}  // namespace souk
