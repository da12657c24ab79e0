// Copies a running node's store, for `souk backup`.
#pragma once

#include "platform/core/errand_thread.hpp"
#include "platform/store/backup_protocol.hpp"
#include "platform/store/sqlite_store.hpp"

namespace souk {

class BackupService final : public Service {
 public:
  BackupService(const SqliteStore& store, Poller& poller, Mailbox& mailbox)
      : store_(store), poller_(poller), mailbox_(mailbox) {}

  void handle(const Envelope& envelope) override;

 private:
  const SqliteStore& store_;
  Poller& poller_;
  Mailbox& mailbox_;
  std::optional<ErrandThread> thread_;
};

}  // namespace souk
