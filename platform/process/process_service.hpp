// Runs processes for agents, each under a keeper from a pool.
#pragma once

#include <list>
#include <map>

#include "platform/process/channel.hpp"
#include "platform/process/nursery.hpp"

namespace souk {

class ProcessService final : public Service {
 public:
  ProcessService(Nursery& nursery, Poller& poller, Mailbox& mailbox, std::size_t spare_keepers)
      : nursery_(nursery), poller_(poller), mailbox_(mailbox), spare_keepers_(spare_keepers) {}

  void handle(const Envelope& envelope) override;

 private:
  using RunKey = std::pair<Address, std::uint64_t>;

  struct Keeper {
    std::optional<Channel> channel;
    std::optional<RunKey> run;
    /// The key of the lodging that its runs have.
    Bytes lodging;
  };

  Keeper& take_keeper(const Bytes& lodging);
  void on_frame(Keeper& keeper, Frame frame);
  void on_close(Keeper& keeper);
  void report_fault(const RunKey& run, const std::string& detail);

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
};

}  // namespace souk
