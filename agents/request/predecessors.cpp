#include "agents/request/predecessors.hpp"

#include <fmt/format.h>

namespace souk {
namespace {

constexpr Duration patience = 5s;
/// A job with very many askers answers at once.
constexpr Duration shortest_gap = 1s;

}  // namespace

bool Predecessors::receive(Context& context, const Envelope& envelope) {
  bool is_own =
      dispatch<JobStatus>(envelope, [&](const JobStatus& status) { on(context, envelope.from, status); });
  dispatch<Undeliverable>(envelope, [&](const Undeliverable& bounce) {
    is_own = bounce.original == AskStatus::type;
    const bool was_guess = is_own && unpack<AskStatus>(bounce.body).patience == 0s;
    if (is_own && !was_guess && !are_done() && envelope.from.agent == awaited())
      give_up(context, "does not exist");
  });
  return is_own;
}

void Predecessors::give_up(const Context& context, std::string_view why) {
  verdict_ = fmt::format("it was to run after job {}@{}, which {}", awaited().serial,
                         context.roster().name_of(awaited().origin), why);
}

void Predecessors::on(Context& context, const Address& from, const JobStatus& status) {
  if (are_done() || state_.finished || status.job != awaited()) return;
  if (status.account != state_.account) return give_up(context, "does not exist");
  if (status.state == State::cancelled) return give_up(context, "was cancelled");
  if (status.state == State::failed) return give_up(context, "failed");
  was_answered_ = true;
  home_ = from.node;
  ask_at_ = asked_at_ + shortest_gap;
  if (status.state != State::done) return;
  ++state_.predecessors_done;
  context.save();
  home_.reset();
  ask_at_ = context.now();
}

void Predecessors::settle(Context& context) {
  if (are_done()) return;
  if (context.now() >= ask_at_) {
    asked_at_ = context.now();
    ask_at_ = asked_at_ + patience + shortest_gap;
    context.notify({home_.value_or(awaited().origin), awaited()}, AskStatus{patience});
    // Its trail may have ended with a node that is gone.
    const std::vector<NodeId>& nodes = context.roster().current();
    if (!std::exchange(was_answered_, false))
      context.notify({nodes[context.random() % nodes.size()], awaited()}, AskStatus{});
  }
  context.wake_at(ask_at_);
}

}  // namespace souk
