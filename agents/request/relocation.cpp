#include "agents/request/relocation.hpp"

namespace souk {
namespace {

constexpr Duration patience = 1500ms;

}  // namespace

bool Relocation::receive(Context& context, const Envelope& envelope) {
  return dispatch<MoveHome, Offer>(envelope,
                                   [&](const auto& message) { on(context, envelope.from, message); });
}

void Relocation::on(Context& context, const Address& from, const MoveHome& order) {
  if (from.node != context.node() || order.candidates.empty() || !is_idle()) return;
  const bool may_run_again = state_.done < state_.total;
  if (!may_run_again || (!spec_.writes_files() && !spec_.recipe.runs_in_place())) {
    return context.move_to(order.candidates.front());
  }
  fallback_ = order.candidates.front();
  unanswered_ = {order.candidates.begin(), order.candidates.end()};
  decide_at_ = context.now() + patience;
  Query query{.buyer = context.self()};
  query.needs.requirements.cpus = 0;
  query.needs.directory = spec_.directory;
  query.needs.witness = spec_.recipe.needs.witness;
  for (const NodeId node : unanswered_) context.notify(address_at(node, kinds::resource), query);
}

void Relocation::on(Context& context, const Address& from, const Offer& offer) {
  if (unanswered_.erase(from.node) > 0 && offer.problem.empty()) go(context, from.node, true);
}

void Relocation::go(Context& context, NodeId node, bool sees_directory) {
  std::optional<NodeId>& witness = spec_.recipe.needs.witness;
  // Once a home has been unable to vouch for the directory, the spec names the latest node that could.
  if (witness || !sees_directory) {
    witness = sees_directory ? node : witness.value_or(context.node());
    context.put(job_tables::spec, {}, spec_);
  }
  fallback_.reset();
  unanswered_.clear();
  context.move_to(node);
}

void Relocation::settle(Context& context) {
  if (!fallback_) return;
  if (!unanswered_.empty() && context.now() < decide_at_) return context.wake_at(decide_at_);
  if (state_.finished && !spec_.writes_files()) return go(context, *fallback_, false);
  if (unanswered_.empty()) context.notify(context.local(kinds::desk), CannotMove{});
  fallback_.reset();
  unanswered_.clear();
}

}  // namespace souk
