// Measures the host for the resource agent, off the event loop.
#pragma once

#include "platform/core/errand_thread.hpp"
#include "platform/host/host_gauge.hpp"

namespace souk {

class HostService final : public Service {
 public:
  HostService(Poller& poller, Mailbox& mailbox);

  void handle(const Envelope& envelope) override;

 private:
  Mailbox& mailbox_;
  HostGauge gauge_;
  ErrandThread thread_;
};

}  // namespace souk
