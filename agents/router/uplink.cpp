#include "agents/router/uplink.hpp"

#include <algorithm>

#include "agents/protocol/kinds.hpp"

namespace souk {
namespace {

constexpr Duration least_enrolment_gap = 100ms;
constexpr Duration repeat_after = 500ms;
constexpr Duration doubt_after = 1s;
constexpr Duration member_patience = 2500ms;
/// Long enough for the atlas to find another way, should only a relay have failed.
constexpr Duration router_patience = Atlas::lifetime + 5s;

}  // namespace

void forward(Context& context, const Mesh& mesh, Enrol enrolment) {
  const auto way = mesh.way_to(enrolment.parent);
  // While atlases settle, next hops may form a loop.
  const bool has_looped = std::ranges::count(enrolment.trail, context.node(), &Hop::node) > 0;
  if (!way || has_looped || enrolment.trail.size() >= Atlas::max_hops) return;
  enrolment.trail.push_back({context.node(), way->first.delay});
  context.relay({}, address_at(way->first.node, kinds::cluster), enrolment);
}

bool Uplink::is_due(Context& context, bool has_news) {
  has_news_ |= has_news;
  if (context.every(registration_interval, renew_at_)) return true;
  if (!has_news_ && unanswered_since_ == never) return false;
  const Instant due = renewed_at_ + (has_news_ ? least_enrolment_gap : repeat_after);
  if (context.now() < due) context.wake_at(due);
  return context.now() >= due;
}

void Uplink::renew(Context& context, const Mesh* mesh, std::optional<Summary> summary) {
  has_news_ = false;
  renewed_at_ = context.now();
  unanswered_since_ = std::min(unanswered_since_, renewed_at_);
  context.wake_at(renewed_at_ + repeat_after);
  Enrol enrolment{parent_, level_, std::move(summary)};
  if (level_ > 0 && mesh != nullptr) return forward(context, *mesh, std::move(enrolment));
  enrolment.trail.push_back({context.node(), delay_});
  context.relay({}, address_at(parent_, kinds::cluster), enrolment);
}

void Uplink::on(Enrolled answer) {
  unanswered_since_ = never;
  standby_ = answer.standby;
  hints_ = std::move(answer.hints);
  relays_ = relays_on(answer.trail);
  delay_ = delay_of(answer.trail);
  locator_ = std::move(answer.trail);
  locator_.insert(locator_.end(), answer.locator.begin(), answer.locator.end());
  locator_.resize(std::min<std::size_t>(locator_.size(), 2 * Atlas::max_hops));
}

void Uplink::pass_up(Context& context, Seek seek) const {
  seek.level = level_ + 1;
  if (!locator_.empty()) context.relay(relays_, address_at(parent_, kinds::cluster), seek);
}

bool Uplink::is_working(Instant now) const {
  return !locator_.empty() && unanswered_since_ > now - doubt_after;
}

bool Uplink::has_failed(Instant now) const {
  return unanswered_since_ <= now - (level_ == 0 ? member_patience : router_patience);
}

}  // namespace souk
