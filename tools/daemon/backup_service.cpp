#include "tools/daemon/backup_service.hpp"

namespace souk {

void BackupService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node || !envelope.holds<CopyStore>()) return;
  if (!thread_) thread_.emplace(poller_);
  thread_->add([this, envelope, order = unpack<CopyStore>(envelope.body)]() -> ErrandThread::Sequel {
    Envelope answer = make_envelope(envelope.from, envelope.to, Agreed{});
    try {
      store_.copy_to(order.path);
    } catch (const Error& error) {
      answer = make_envelope(envelope.from, envelope.to, Refusal{false, error.what()});
    }
    return [this, answer] { mailbox_.post(answer); };
  });
}

}  // namespace souk
