// Measures the host for the resource agent, off the event loop.
#pragma once

#include "platform/core/errand_thread.hpp"
#include "platform/host/presence_gauge.hpp"

namespace souk {

class HostService final : public Service {
 public:
  HostService(Poller& poller, Mailbox& mailbox);

  void handle(const Envelope& envelope) override;

 private:
  /// `measure` runs on the thread, and returns an optional answer.
  template <class Measure>
  void answer(const Envelope& question, Measure measure);

  Mailbox& mailbox_;
  HostGauge gauge_;
  PresenceGauge presence_;
  ErrandThread thread_;
};

}  // namespace souk
