#include "agents/router/switchboard.hpp"

#include <algorithm>

#include "routing/search.hpp"

namespace souk {
namespace {

constexpr std::size_t max_waiting_seeks = 4096;

Switchboard::BranchName name_of(const std::string& cluster, NodeId node) {
  return {cluster, cluster.empty() ? node : NodeId{}};
}

}  // namespace

void Switchboard::enrol(Context& context, const Address& from, const Register& registration,
                        std::optional<std::vector<NodeId>> relays, Duration delay) {
  Branch& branch = branches_[name_of(registration.cluster, from.node)];
  const bool is_new = branch.registered_at.insert_or_assign(from, context.now()).second;
  branch.relays = std::move(relays);
  branch.delay = delay;
  if (!is_new && branch.summary == registration.summary) return;
  const Summary before = std::exchange(branch.summary, registration.summary);
  has_news_ |= branch.summary.is_news_after(before);
  if (!is_new && !branch.summary.improves_on(before)) return;
  for (const auto& [key, waiting] : waiting_) {
    Seek seek = waiting.seek;
    if (!branch.summary.may_fit(seek.query.needs.requirements)) continue;
    context.tally("waiting demand pulled");
    seek.course = Seek::Course::pulled;
    pass_down(context, branch, seek, seek.reach);
  }
}

void Switchboard::remove(NodeId node) { has_news_ |= branches_.erase(name_of("", node)) > 0; }

void Switchboard::expire(Instant now) {
  for (auto& [name, branch] : branches_) {
    std::erase_if(branch.registered_at,
                  [&](const auto& entry) { return entry.second + registration_lifetime < now; });
  }
  has_news_ |=
      std::erase_if(branches_, [](const auto& entry) { return entry.second.registered_at.empty(); }) > 0;
  std::erase_if(waiting_, [&](const auto& entry) { return entry.second.since + query_lifetime < now; });
}

Summary Switchboard::summary() const {
  Summary all;
  for (const auto& [name, branch] : branches_) all.add(branch.summary);
  return all;
}

/// Where the request has backed out to here, the dead end is left out.
void Switchboard::sign(Query& query) const {
  std::vector<Waypoint>& routers = query.way.routers;
  routers.erase(std::ranges::find(routers, self_), routers.end());
  routers.push_back(self_);
}

std::optional<Seek> Switchboard::pass_on(Context& context, NodeId from, Seek seek) {
  const std::pair key(seek.query.buyer, seek.query.token);
  if (waiting_.size() >= max_waiting_seeks && !waiting_.contains(key)) {
    waiting_.erase(
        std::ranges::min_element(waiting_, {}, [](const auto& entry) { return entry.second.since; }));
  }
  sign(seek.query);
  const auto [entry, is_new] = waiting_.try_emplace(key);
  Waiting& waiting = entry->second;
  const bool is_pulled = seek.course == Seek::Course::pulled;
  if (!is_new && seek.attempt < waiting.seek.attempt) return std::nullopt;
  if (is_new || seek.attempt > waiting.seek.attempt) waiting = {seek, context.now()};
  if (seek.course == Seek::Course::up && !waiting.tried.insert(name_of(seek.searched, from)).second) {
    context.tally("request backed out");
  }
  std::vector<const std::pair<const BranchName, Branch>*> open;
  for (const auto& branch : branches_) {
    if (!waiting.tried.contains(branch.first) || (is_pulled && branch.second.summary.free_cores > 0))
      open.push_back(&branch);
  }
  std::ranges::stable_sort(open, {}, [](const auto* branch) { return branch->second.delay; });
  std::vector<const Summary*> summaries(open.size());
  std::ranges::transform(open, summaries.begin(), [](const auto* branch) { return &branch->second.summary; });
  const auto parts = share_reach(summaries, seek.query.needs.requirements, seek.reach);
  if (!is_pulled) seek.course = Seek::Course::down;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (parts[index] == 0) continue;
    waiting.tried.insert(open[index]->first);
    pass_down(context, open[index]->second, seek, parts[index]);
    seek.reach -= parts[index];
  }
  if (is_pulled || seek.reach == 0) return std::nullopt;
  seek.course = Seek::Course::up;
  seek.searched = self_.level == 0 ? self_.cluster : "";
  return seek;
}

void Switchboard::pass_down(Context& context, const Branch& branch, Seek seek, std::uint32_t reach) const {
  const auto turn = static_cast<std::ptrdiff_t>(seek.attempt % branch.registered_at.size());
  const Address& next = std::next(branch.registered_at.begin(), turn)->first;
  seek.reach = reach;
  seek.level = self_.level == 0 ? std::nullopt : std::optional(self_.level - 1);
  if (branch.relays) return context.relay(*branch.relays, next, seek);
  context.notify(next, seek);
}

}  // namespace souk
