#include "agents/router/router_agent.hpp"

#include <numeric>

#include "agents/protocol/kinds.hpp"
#include "routing/cluster_path.hpp"
#include "routing/search.hpp"

namespace souk {
namespace {

constexpr std::size_t max_waiting_seeks = 1024;

}  // namespace

void RouterAgent::start(Context& context) {
  const std::size_t depth = context.self().agent.serial;
  cluster_ = ancestor_of(context.roster().own().group, depth);
  if (depth > 0) registrar_.emplace(depth - 1);
}

void RouterAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<Register, Seek, Registered>(envelope,
                                       [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void RouterAgent::on(Context& context, const Address& from, const Register& registration) {
  context.notify(from, Registered{});
  Branch& branch = branches_[{registration.cluster, registration.cluster.empty() ? from.node : NodeId{}}];
  const bool is_new = branch.registered_at.insert_or_assign(from, context.now()).second;
  const Summary before = std::exchange(branch.summary, registration.summary);
  if (registrar_ && branch.summary != before) registrar_->note_change();
  if (!is_new && !branch.summary.improves_on(before)) return;
  for (const auto& [key, waiting] : waiting_) {
    const Seek& seek = waiting.seek;
    if (!branch.summary.may_fit(seek.query.needs.requirements)) continue;
    context.tally("waiting demand pulled");
    pass_down(context, branch, seek, seek.reach);
  }
}

void RouterAgent::on(Context& /*context*/, const Address& from, const Registered& /*answer*/) {
  if (registrar_) registrar_->on_registered(from);
}

void RouterAgent::on(Context& context, const Address& /*from*/, Seek seek) {
  std::vector<const Branch*> branches;
  std::vector<const Summary*> summaries;
  for (const auto& [name, branch] : branches_) {
    if (!name.first.empty() && name.first == seek.searched) continue;
    branches.push_back(&branch);
    summaries.push_back(&branch.summary);
  }
  const auto parts = share_reach(summaries, seek.query.needs.requirements, seek.reach);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (parts[index] > 0) pass_down(context, *branches[index], seek, parts[index]);
  }
  const std::pair key(seek.query.buyer, seek.query.token);
  if (waiting_.size() < max_waiting_seeks || waiting_.contains(key)) waiting_[key] = {seek, context.now()};
  seek.reach -= std::accumulate(parts.begin(), parts.end(), 0U);
  seek.searched = cluster_;
  if (seek.climbing && seek.reach > 0 && registrar_) registrar_->pass_up(context, seek);
}

void RouterAgent::pass_down(Context& context, const Branch& branch, Seek seek, std::uint32_t reach) {
  const auto turn = static_cast<std::ptrdiff_t>(seek.attempt % branch.registered_at.size());
  const Address& next = std::next(branch.registered_at.begin(), turn)->first;
  if (next.agent.kind == kinds::resource) return context.notify(next, seek.query);
  seek.reach = reach;
  seek.climbing = false;
  seek.searched.clear();
  context.notify(next, seek);
}

void RouterAgent::expire(Instant now) {
  for (auto& [name, branch] : branches_) {
    std::erase_if(branch.registered_at,
                  [&](const auto& entry) { return entry.second + registration_lifetime < now; });
  }
  std::erase_if(branches_, [](const auto& entry) { return entry.second.registered_at.empty(); });
  std::erase_if(waiting_, [&](const auto& entry) { return entry.second.since + query_lifetime < now; });
}

void RouterAgent::settle(Context& context) {
  if (context.every(registration_interval, expire_at_)) expire(context.now());
  if (branches_.empty() && waiting_.empty()) return context.retire();
  if (branches_.empty() || !registrar_ || !registrar_->is_due(context)) return;
  Register registration{cluster_};
  for (const auto& [name, branch] : branches_) registration.summary.add(branch.summary);
  registrar_->renew(context, registration);
}

}  // namespace souk
