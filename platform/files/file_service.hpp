// Looks at and writes files for agents, off the event loop.
#pragma once

#include <memory>

#include "platform/core/errand_thread.hpp"
#include "platform/files/files_protocol.hpp"
#include "platform/files/privacy.hpp"

namespace souk {

class FileService final : public Service {
 public:
  /// Says what keeps a guest's tasks from running here, if anything does. It may block.
  using GuestTrial = std::function<std::string(const CheckPaths&)>;

  FileService(std::unique_ptr<StoreReader> store, Poller& poller, Mailbox& mailbox, Privacy privacy,
              GuestTrial trial)
      : store_(std::move(store)),
        privacy_(std::move(privacy)),
        trial_(std::move(trial)),
        mailbox_(mailbox),
        checks_(poller),
        exports_(poller) {}

  void handle(const Envelope& envelope) override;

 private:
  template <class Work>
  void answer(ErrandThread& thread, const Envelope& request, Work work);
  PathsChecked check(const CheckPaths& request) const;
  /// Returns the marker's name, or nothing if this host does not see the directory or cannot write there.
  std::string plant_marker(const PlantMarker& request);

  std::unique_ptr<StoreReader> store_;
  Privacy privacy_;
  GuestTrial trial_;
  Mailbox& mailbox_;
  /// Two threads, so that a long export keeps no job from starting.
  ErrandThread checks_;
  ErrandThread exports_;
};

}  // namespace souk
