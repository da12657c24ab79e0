#include "platform/process/process_service.hpp"

#include <algorithm>

#include "platform/process/ending.hpp"
#include "platform/process/lodging.hpp"

namespace souk {
namespace {

/// So many accounts can take turns on a core, and each find its lodging again.
constexpr std::size_t spare_lodgings = 8;

}  // namespace

void ProcessService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node || envelope.holds<Undeliverable>()) return;
  for (const Keeper* spent : std::exchange(spent_, {})) {
    keepers_.remove_if([&](const Keeper& keeper) { return &keeper == spent; });
  }
  const RunKey run{envelope.from, unpack<RunNumber>(envelope.body).run};
  if (envelope.holds<StartProcess>()) {
    try {
      Keeper& keeper = take_keeper(lodging_key(unpack<StartProcess>(envelope.body)));
      keeper.run = run;
      busy_[run] = &keeper;
    } catch (const Error& error) {
      return report_fault(run, error.what());
    }
  }
  const auto found = busy_.find(run);
  if (found != busy_.end()) found->second->channel->send({envelope.type, envelope.body});
}

ProcessService::Keeper& ProcessService::take_keeper(const Bytes& lodging) {
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(),
                                  [&](const Keeper* idle) { return idle->lodging == lodging; });
  if (found != idle_.rend()) {
    Keeper& keeper = **found;
    idle_.erase(std::next(found).base());
    return keeper;
  }
  Descriptor socket = nursery_.make_keeper();
  Keeper& keeper = keepers_.emplace_back();
  keeper.lodging = lodging;
  keeper.channel.emplace(
      std::move(socket), poller_, [this, &keeper](Frame frame) { on_frame(keeper, std::move(frame)); },
      [this, &keeper] { on_close(keeper); });
  return keeper;
}

void ProcessService::on_frame(Keeper& keeper, Frame frame) {
  if (!keeper.run) return;
  const Address owner = keeper.run->first;
  mailbox_.post({owner, address_at(owner.node, kinds::processes), frame.type, std::move(frame.body)});
  if (!frame.last) return;
  busy_.erase(*std::exchange(keeper.run, std::nullopt));
  idle_.push_back(&keeper);
  if (idle_.size() <= spare_keepers_ + spare_lodgings) return;
  spent_.push_back(idle_.front());
  idle_.erase(idle_.begin());
}

void ProcessService::on_close(Keeper& keeper) {
  std::erase(idle_, &keeper);
  spent_.push_back(&keeper);
  if (!keeper.run) return;
  busy_.erase(*keeper.run);
  report_fault(*keeper.run, keeper_was_killed);
}

void ProcessService::report_fault(const RunKey& run, const std::string& detail) {
  const ProcessEnded ended = end_without_result(run.second, Ending::node_fault, detail);
  mailbox_.post(make_envelope(run.first, address_at(run.first.node, kinds::processes), ended));
}

}  // namespace souk
