// Runs processes for agents, each under a keeper from a pool.
#pragma once

#include <list>
#include <map>

#include "platform/process/channel.hpp"
#include "platform/process/gpu_rack.hpp"
#include "platform/process/memory_guard.hpp"
#include "platform/process/nursery.hpp"

namespace souk {

class ProcessService final : public Service {
 public:
  ProcessService(Nursery& nursery, Poller& poller, Mailbox& mailbox, std::size_t spare_keepers,
                 std::vector<Gpu> gpus = {})
      : nursery_(nursery),
        poller_(poller),
        mailbox_(mailbox),
        spare_keepers_(spare_keepers),
        gpus_(std::move(gpus)),
        memory_(nursery.rules().memory_pool) {}

  void handle(const Envelope& envelope) override;

 private:
  struct Keeper {
    std::optional<Channel> channel;
    std::optional<RunKey> run;
    /// The key of the lodging that its runs have.
    Bytes lodging;
  };

  void route(const Envelope& envelope);
  void start(const RunKey& run, const Envelope& envelope);
  void guard_memory(const RunKey& run, const MemoryInUse& use);
  /// For a run that has no process left.
  void release(const RunKey& run);
  Keeper& take_keeper(const Bytes& lodging);
  void on_frame(Keeper& keeper, Frame frame);
  void on_close(Keeper& keeper);
  void report_end(const RunKey& run, Ending ending, const std::string& detail);

  Nursery& nursery_;
  Poller& poller_;
  Mailbox& mailbox_;
  std::size_t spare_keepers_;
  std::list<Keeper> keepers_;
  /// The longest idle comes first.
  std::vector<Keeper*> idle_;
  /// Keepers to let go of, which cannot be done from within their own handlers.
  std::vector<Keeper*> spent_;
  std::map<RunKey, Keeper*> busy_;
  GpuRack gpus_;
  /// The mail of runs that have been allotted GPUs a moment before those are free.
  std::map<RunKey, std::vector<Envelope>> held_;
  MemoryGuard memory_;
};

}  // namespace souk
