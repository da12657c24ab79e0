// Looks at and writes files for agents, off the event loop.
#pragma once

#include <memory>

#include "platform/core/errand_thread.hpp"
#include "platform/files/files_protocol.hpp"

namespace souk {

class FileService final : public Service {
 public:
  FileService(std::unique_ptr<StoreReader> store, Poller& poller, Mailbox& mailbox)
      : store_(std::move(store)), mailbox_(mailbox), checks_(poller), exports_(poller) {}

  void handle(const Envelope& envelope) override;

 private:
  template <class Work>
  void answer(ErrandThread& thread, const Envelope& request, Work work);

  std::unique_ptr<StoreReader> store_;
  Mailbox& mailbox_;
  /// Two threads, so that a long export keeps no job from starting.
  ErrandThread checks_;
  ErrandThread exports_;
};

}  // namespace souk
