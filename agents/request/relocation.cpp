#include "agents/request/relocation.hpp"

#include <algorithm>

namespace souk {
namespace {

constexpr Duration patience = 1500ms;

}  // namespace

bool Relocation::receive(Context& context, const Envelope& envelope, const JobSpec& spec, bool is_finished) {
  const auto on_order = [&](MoveHome order) {
    if (envelope.from.node != context.node() || order.candidates.empty() || !is_idle()) return;
    if (!spec.writes_files() && (is_finished || !spec.recipe.runs_in_place()))
      return go(context, order.candidates.front());
    candidates_ = std::move(order.candidates);
    ask_candidates(context, spec);
  };
  const auto on_offer = [&](const Offer& offer) {
    if (unanswered_.erase(envelope.from.node) > 0 && offer.problem.empty()) go(context, envelope.from.node);
  };
  return dispatch<MoveHome>(envelope, on_order) || dispatch<Offer>(envelope, on_offer);
}

void Relocation::ask_candidates(Context& context, const JobSpec& spec) {
  unanswered_ = {candidates_.begin(), candidates_.end()};
  decide_at_ = context.now() + patience;
  Query query{.buyer = context.self()};
  query.needs.requirements.cpus = 0;
  query.needs.directory = spec.directory;
  for (const NodeId node : candidates_) context.notify(address_at(node, kinds::resource), query);
}

void Relocation::go(Context& context, NodeId node) {
  *this = {};
  context.move_to(node);
}

void Relocation::settle(Context& context, const JobSpec& spec) {
  if (is_idle()) return;
  if (!unanswered_.empty() && context.now() < decide_at_) return context.wake_at(decide_at_);
  if (!spec.writes_files()) return go(context, candidates_.front());
  if (unanswered_.empty()) context.notify(context.local(kinds::desk), CannotMove{});
  *this = {};
}

}  // namespace souk
