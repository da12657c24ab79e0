#include "platform/host/host_service.hpp"

#include <sched.h>

namespace souk {
namespace {

std::set<unsigned> allowed_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::set<unsigned> cores;
  for (unsigned core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.insert(core);
  }
  return cores;
}

}  // namespace

HostService::HostService(Poller& poller, Mailbox& mailbox)
    : mailbox_(mailbox), gauge_("/proc", allowed_cores()), thread_(poller) {}

void HostService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node || !envelope.holds<MeasureHost>()) return;
  thread_.add([this, envelope]() -> ErrandThread::Sequel {
    const std::optional<HostUse> use = gauge_.read();
    if (!use) return {};
    return [this, answer = make_envelope(envelope.from, envelope.to, *use)] { mailbox_.post(answer); };
  });
}

}  // namespace souk
