#include "platform/process/process_service.hpp"

#include "platform/process/process_protocol.hpp"

namespace souk {

void ProcessService::handle(const Envelope& envelope) {
  if (envelope.from.node != envelope.to.node || envelope.holds<Undeliverable>()) return;
  for (const Keeper* spent : std::exchange(spent_, {})) {
    keepers_.remove_if([&](const Keeper& keeper) { return &keeper == spent; });
  }
  const RunKey run{envelope.from, unpack<RunNumber>(envelope.body).run};
  if (envelope.holds<StartProcess>()) {
    try {
      Keeper& keeper = take_keeper();
      keeper.run = run;
      busy_[run] = &keeper;
    } catch (const Error& error) {
      return report_fault(run, error.what());
    }
  }
  const auto found = busy_.find(run);
  if (found != busy_.end()) found->second->channel->send({envelope.type, envelope.body});
}

ProcessService::Keeper& ProcessService::take_keeper() {
  if (!idle_.empty()) {
    Keeper& keeper = *idle_.back();
    idle_.pop_back();
    return keeper;
  }
  Descriptor socket = nursery_.make_keeper();
  Keeper& keeper = keepers_.emplace_back();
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
  (idle_.size() < spare_keepers_ ? idle_ : spent_).push_back(&keeper);
}

void ProcessService::on_close(Keeper& keeper) {
  std::erase(idle_, &keeper);
  spent_.push_back(&keeper);
  if (!keeper.run) return;
  busy_.erase(*keeper.run);
  report_fault(*keeper.run, "the process that kept watch over the task was killed");
}

void ProcessService::report_fault(const RunKey& run, const std::string& detail) {
  const WallTime now = HostClock().wall();
  const ProcessEnded ended{run.second,
                           {.ending = Ending::node_fault, .detail = detail, .started = now, .finished = now}};
  mailbox_.post(make_envelope(run.first, address_at(run.first.node, kinds::processes), ended));
}

}  // namespace souk
