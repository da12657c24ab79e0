#include "agents/router/levels.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"

namespace souk {
namespace {

/// Time for the members that were sent away to have left.
constexpr Duration split_interval = 600ms;

template <class Message>
void tell(Context& context, NodeId node, const Switchboard::Branch& branch, const Message& message) {
  if (branch.relays) context.relay(*branch.relays, address_at(node, kinds::cluster), message);
}

}  // namespace

bool outranks(const Roster& roster, NodeId left, NodeId right) {
  const Member* first = roster.find(left);
  const Member* second = roster.find(right);
  return first != nullptr &&
         (second == nullptr || std::pair(first->rank(), left) < std::pair(second->rank(), right));
}

std::vector<std::uint32_t> Levels::loads() const {
  std::vector<std::uint32_t> loads;
  for (const Switchboard& board : boards_)
    loads.push_back(static_cast<std::uint32_t>(board.branches().size()));
  return loads;
}

void Levels::add(const Context& context) {
  boards_.emplace_back(Waypoint{context.node(), context.roster().own().group, top() + 1});
  standbys_.resize(top());
}

void Levels::dissolve_top(Context& context, std::optional<NodeId> successor) {
  Enrolled dismissal{.level = top() - 1};
  if (successor) dismissal.hints = {*successor};
  for (const auto& [name, branch] : boards_.back().branches()) tell(context, name.second, branch, dismissal);
  boards_.pop_back();
}

void Levels::set_own(Summary summary) {
  has_own_news_ |= summary.is_news_after(own_);
  own_ = std::move(summary);
}

std::optional<NodeId> Levels::standby(const Context& context, std::uint32_t level) const {
  std::optional<NodeId> best;
  for (const auto& [name, branch] : boards_.at(level - 1).branches()) {
    const bool is_fresh = branch.registered_at.begin()->second + 2 * registration_interval > context.now();
    if (branch.relays && is_fresh && (!best || outranks(context.roster(), name.second, *best)))
      best = name.second;
  }
  return best;
}

void Levels::on(Context& context, Enrol enrolment, const Locator& locator, const Mesh* mesh) {
  if (enrolment.trail.empty()) return;
  const Address member = address_at(enrolment.trail.front().node, kinds::cluster);
  const bool accepted = enrolment.level < top();
  if (!enrolment.summary) {
    if (accepted) at(enrolment.level + 1).remove(member.node);
    return;
  }
  std::vector<NodeId> relays = relays_on(enrolment.trail);
  std::ranges::reverse(relays);
  const Duration delay = delay_of(enrolment.trail);
  Enrolled answer{enrolment.level, accepted, std::move(enrolment.trail)};
  if (accepted) {
    at(enrolment.level + 1).enrol(context, member, {{}, std::move(*enrolment.summary)}, relays, delay);
    answer.locator = locator;
    answer.standby = standbys_[enrolment.level];
    // The standby of a plain cluster would take over this node's links too.
    if (enrolment.level == 0 && answer.standby == member.node && mesh != nullptr)
      answer.hints = mesh->neighbours();
  }
  context.relay(relays, member, answer);
}

/// The farthest member starts a new cluster. Those just as far are likely to be beside it, and follow it.
/// Where that has not helped, all ways lead through here, so the nearest member takes the farther half.
void Levels::split(Context& context, std::uint32_t level, bool again) {
  context.tally("cluster split");
  const auto& branches = at(level).branches();
  std::vector<const std::pair<const Switchboard::BranchName, Switchboard::Branch>*> members;
  for (const auto& branch : branches) {
    if (branch.second.relays) members.push_back(&branch);
  }
  const auto distance = [&](const auto* member) { return std::max(member->second.delay, near_delay); };
  std::ranges::stable_sort(members, [&](const auto* left, const auto* right) {
    if (distance(left) != distance(right)) return distance(left) > distance(right);
    return outranks(context.roster(), left->first.second, right->first.second);
  });
  if (again) std::rotate(members.begin(), members.end() - 1, members.end());
  const Split order{level - 1, members.front()->first.second, again};
  for (std::size_t index = 0; index < branches.size() / 2; ++index) {
    tell(context, members[index]->first.second, members[index]->second, order);
  }
}

bool Levels::settle(Context& context, bool on_beat) {
  bool has_news = std::exchange(has_own_news_, false);
  for (std::uint32_t level = 1; level <= top(); ++level) {
    Switchboard& board = at(level);
    if (has_news || on_beat || board.branches().empty()) {
      board.enrol(context, context.self(), {{}, level == 1 ? own_ : at(level - 1).summary()});
    }
    if (on_beat) board.expire(context.now());
    has_news = board.take_news();
    if (on_beat || has_news) standbys_[level - 1] = standby(context, level);
    if (board.branches().size() <= fan_out_) {
      unrelieved_.erase(level);
      continue;
    }
    if (context.now() >= split_at_) {
      split(context, level, !unrelieved_.insert(level).second);
      split_at_ = context.now() + split_interval;
    }
    context.wake_at(split_at_);
  }
  return has_news;
}

}  // namespace souk
