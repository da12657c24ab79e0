#include "platform/host/host_service.hpp"

#include "platform/host/allowance.hpp"
#include "platform/host/core_speed.hpp"

namespace souk {

HostService::HostService(Poller& poller, Mailbox& mailbox)
    : mailbox_(mailbox), gauge_("/proc", allowed_cores()), presence_("/", allowed_cores()), thread_(poller) {}

template <class Measure>
void HostService::answer(const Envelope& question, Measure measure) {
  thread_.add([this, to = question.from, from = question.to, measure]() -> ErrandThread::Sequel {
    const auto found = measure();
    if (!found) return {};
    return [this, reply = make_envelope(to, from, *found)] { mailbox_.post(reply); };
  });
}

void HostService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node) return;
  if (envelope.holds<MeasureHost>()) answer(envelope, [this] { return gauge_.read(); });
  if (envelope.holds<MeasureSpeed>())
    answer(envelope, [] { return std::optional(CoreSpeed{measure_core_speed()}); });
  if (envelope.holds<AskPresence>())
    answer(envelope, [this] { return std::optional(Presence{presence_.read()}); });
}

}  // namespace souk
