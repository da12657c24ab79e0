#include "agents/router/router_agent.hpp"

#include "routing/cluster_path.hpp"

namespace souk {

void RouterAgent::start(Context& context) {
  const std::size_t depth = context.self().agent.serial;
  cluster_ = ancestor_of(context.roster().own().group, depth);
  board_ = Switchboard({context.node(), cluster_});
  if (depth > 0) registrar_.emplace(depth - 1);
}

void RouterAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<Register>(envelope, [&](const Register& registration) {
    context.notify(envelope.from, Registered{});
    board_.enrol(context, envelope.from, registration);
  });
  dispatch<Seek>(envelope, [&](Seek seek) {
    const std::optional<Seek> rest = board_.pass_on(context, envelope.from.node, std::move(seek));
    if (rest && registrar_) registrar_->pass_up(context, *rest);
  });
  if (envelope.holds<Registered>() && registrar_) registrar_->on_registered(envelope.from);
}

void RouterAgent::settle(Context& context) {
  if (context.every(registration_interval, expire_at_)) board_.expire(context.now());
  if (board_.is_idle()) return context.retire();
  if (board_.branches().empty() || !registrar_) return;
  if (board_.take_news()) registrar_->note_change();
  if (registrar_->is_due(context)) registrar_->renew(context, {cluster_, board_.summary()});
}

}  // namespace souk
