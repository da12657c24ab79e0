#include "platform/process/process_service.hpp"

#include <algorithm>

#include "platform/process/ending.hpp"
#include "platform/process/keeper.hpp"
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
  route(envelope);
}

void ProcessService::route(const Envelope& envelope) {
  const RunKey run{envelope.from, unpack<RunNumber>(envelope.body).run};
  if (envelope.holds<StartProcess>()) return start(run, envelope);
  if (const auto found = busy_.find(run); found != busy_.end())
    return found->second->channel->send(envelope.type, envelope.body);
  const auto held = held_.find(run);
  if (held == held_.end()) return;
  if (!envelope.holds<StopProcess>()) return held->second.push_back(envelope);
  held_.erase(held);
  report_end(run, Ending::stopped, "");
}

void ProcessService::start(const RunKey& run, const Envelope& envelope) try {
  auto order = unpack<StartProcess>(envelope.body);
  if (order.gpus > 0 && !gpus_.lend(run, order)) return held_[run].push_back(envelope);
  Keeper& keeper = take_keeper(lodging_key(order));
  keeper.run = run;
  busy_[run] = &keeper;
  keeper.channel->send({envelope.type, order.gpus > 0 ? pack(order) : envelope.body});
} catch (const Error& error) {
  report_end(run, Ending::node_fault, error.what());
}

void ProcessService::guard_memory(const RunKey& run, const MemoryInUse& use) {
  for (const auto& [holder, limit] : memory_.note(run, use, read_host_memory()))
    busy_.at(holder)->channel->send({ShedMemory::type, pack(ShedMemory{holder.second, limit})});
}

void ProcessService::release(const RunKey& run) {
  memory_.forget(run);
  if (!gpus_.take_back(run)) return;
  for (const auto& [waiting, mail] : std::exchange(held_, {})) {
    for (const Envelope& envelope : mail) route(envelope);
  }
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
  const bool is_idle = frame.type == KeeperIsIdle::type;
  if (is_idle && std::erase(idle_, &keeper) > 0) keeper.channel->hang_up();
  if (is_idle || !keeper.run) return;
  if (frame.type == MemoryInUse::type) return guard_memory(*keeper.run, unpack<MemoryInUse>(frame.body));
  if (frame.type == ProcessEnded::type || frame.last) release(*keeper.run);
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
  report_end(*keeper.run, Ending::node_fault, keeper_was_killed);
}

void ProcessService::report_end(const RunKey& run, Ending ending, const std::string& detail) {
  release(run);
  const ProcessEnded ended = end_without_result(run.second, ending, detail);
  mailbox_.post(make_envelope(run.first, address_at(run.first.node, kinds::processes), ended));
}

}  // namespace souk
