#include "agents/router/registrar.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"
#include "routing/cluster_path.hpp"

namespace souk {
namespace {

constexpr Duration least_gap = 100ms;

}  // namespace

/// By rank, so a newcomer seldom unseats a router.
void Registrar::rank_candidates(const Roster& roster) {
  const std::string_view cluster = ancestor_of(roster.own().group, depth_);
  std::vector<NodeId> candidates = roster.current();
  std::erase_if(candidates, [&](NodeId node) { return !lies_in(roster.find(node)->group, cluster); });
  election_.set_candidates(std::move(candidates));
  roster_digest_ = roster.digest();
}

bool Registrar::is_due(Context& context) {
  if (roster_digest_ != context.roster().digest()) rank_candidates(context.roster());
  const Instant now = context.now();
  const bool on_beat = context.every(registration_interval, renew_at_);
  context.wake_at(election_.deadline(now));
  if (on_beat || election_.to_ask(now) != asked_) return true;
  if (changed_ && now < renewed_at_ + least_gap) context.wake_at(renewed_at_ + least_gap);
  return changed_ && now >= renewed_at_ + least_gap;
}

void Registrar::renew(Context& context, const Register& registration) {
  changed_ = false;
  renewed_at_ = context.now();
  asked_ = election_.to_ask(renewed_at_);
  for (const NodeId node : asked_) {
    context.notify(address_at(node, kinds::router, depth_), registration);
    if (node != context.node()) election_.note_asked(node, renewed_at_);
  }
  context.wake_at(election_.deadline(renewed_at_));
}

void Registrar::note_change() { changed_ = true; }

void Registrar::pass_up(Context& context, const Seek& seek) const {
  const std::vector<NodeId> routers = election_.winners(context.now());
  if (!routers.empty())
    context.notify(address_at(routers[seek.attempt % routers.size()], kinds::router, depth_), seek);
}

}  // namespace souk
