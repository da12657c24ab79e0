#include "agents/request/relocation.hpp"

namespace souk {
namespace {

constexpr Duration patience = 1500ms;
/// The next try goes on where this one has got to.
constexpr Duration patience_with_files = 20s;

}  // namespace

bool Relocation::receive(Context& context, const Envelope& envelope) {
  bool is_own = false;
  dispatch<Obtained>(envelope, [&](const Obtained& answer) {
    is_own = answer.token == moving_token;
    if (is_own && copies_awaited_ > 0 && answer.supply.problem.empty() &&
        std::ranges::all_of(answer.supply.missing,
                            [](const Shortfall& lack) { return lack.silent.empty(); }) &&
        --copies_awaited_ == 0) {
      context.move_to(envelope.from.node);
    }
  });
  return is_own || dispatch<MoveHome, Offer>(
                       envelope, [&](const auto& message) { on(context, envelope.from, message); });
}

void Relocation::on(Context& context, const Address& from, const MoveHome& order) {
  if (from.node != context.node() || order.candidates.empty() || !is_idle()) return;
  const bool may_run_again = state_.done < state_.total;
  if (!may_run_again || (!steps_.writes_files() && !steps_.runs_in_place() && !state_.delivers)) {
    return send_files_ahead(context, order.candidates.front());
  }
  fallback_ = order.candidates.front();
  unanswered_ = {order.candidates.begin(), order.candidates.end()};
  decide_at_ = context.now() + patience;
  Query query;
  query.buyer = context.self();
  query.needs.requirements.cpus = 0;
  query.needs.directory = spec_.directory;
  query.needs.account = state_.account;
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
  if (!sees_directory && std::exchange(state_.delivers, false)) context.save();
  fallback_.reset();
  unanswered_.clear();
  send_files_ahead(context, node);
}

/// The node may be removed as soon as it has drained.
void Relocation::send_files_ahead(Context& context, NodeId node) {
  copies_awaited_ = files_.send_ahead(context, node);
  decide_at_ = context.now() + patience_with_files;
  if (copies_awaited_ == 0) context.move_to(node);
}

void Relocation::settle(Context& context) {
  if (context.now() >= decide_at_) copies_awaited_ = 0;
  if (copies_awaited_ > 0) context.wake_at(decide_at_);
  if (!fallback_) return;
  if (!unanswered_.empty() && context.now() < decide_at_) return context.wake_at(decide_at_);
  if (!steps_.writes_files() && (state_.finished || !steps_.runs_in_place()))
    return go(context, *fallback_, false);
  if (unanswered_.empty()) context.notify(context.local(kinds::desk), CannotMove{});
  fallback_.reset();
  unanswered_.clear();
}

}  // namespace souk
