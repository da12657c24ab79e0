// The host service of a simulated machine, whose outside load is whatever the experiment says.
#pragma once

#include <utility>

#include "platform/host/host_protocol.hpp"

namespace souk::sim {

class VirtualGauge final : public Service {
 public:
  VirtualGauge(const HostUse& use, Mailbox& mailbox) : use_(use), mailbox_(mailbox) {}

  void handle(const Envelope& envelope) override {
    if (envelope.holds<MeasureHost>() && std::exchange(has_been_asked_, true))
      mailbox_.post(make_envelope(envelope.from, envelope.to, use_));
  }

 private:
  const HostUse& use_;
  Mailbox& mailbox_;
  bool has_been_asked_ = false;
};

}  // namespace souk::sim
