#include "agents/resource/departure.hpp"

#include "agents/protocol/kinds.hpp"
#include "platform/core/log.hpp"
#include "platform/membership/membership_protocol.hpp"

namespace souk {

Duration working_time(Duration lifetime) { return lifetime - std::min<Duration>(lifetime / 10, 2min); }

void Departure::start(Context& context) {
  if (profile_.lifetime > 0s) {
    closes_at_ = context.now() + working_time(profile_.lifetime);
    ends_at_ = context.now() + profile_.lifetime;
  }
  tell_gateway(context, {});
}

void Departure::tell_gateway(Context& context, const PilotNews& news) {
  const auto& pilot = context.roster().own().pilot;
  if (!pilot) return;
  const Address gateway = address_at(pilot->gateway, kinds::resource);
  // Mail would wait for an answer that a stopped node never gets.
  news.has_left ? context.notify(gateway, news) : context.send(gateway, news);
}

void Departure::note_work(Context& context) {
  idle_since_ = never;
  if (!std::exchange(has_worked_, true)) tell_gateway(context, {.has_worked = true});
}

void Departure::advance(Stage stage, std::string_view reason) {
  if (stage_ == Stage::staying) log_info("leaving the grid, since {}", reason);
  stage_ = std::max(stage_, stage);
}

void Departure::follow_clock(Context& context, bool is_idle) {
  const Instant now = context.now();
  const auto advance_at = [&](Instant time, Stage stage, std::string_view reason) {
    now >= time ? advance(stage, reason) : context.wake_at(time);
  };
  idle_since_ = is_idle ? std::min(idle_since_, now) : never;
  if (is_idle && profile_.idle_exit > 0s)
    advance_at(idle_since_ + profile_.idle_exit, Stage::draining, "it is idle");
  if (ends_at_ == never) return;
  advance_at(closes_at_, Stage::evicting, "its lifetime is ending");
  advance_at(closes_at_ + (ends_at_ - closes_at_) / 2, Stage::stopping, "its lifetime is ending");
  context.wake_at(ends_at_);
}

bool Departure::settle(Context& context, const Situation& node) {
  if (stage_ == Stage::gone) return false;
  follow_clock(context, node.is_vacant);
  const Stage before = std::exchange(settled_, stage_);
  // The node begins to drain only after the call that tells it to.
  const bool is_drained = before > Stage::staying && !node.homes_are_moving;
  if (context.now() < ends_at_ && !(node.is_vacant && (is_drained || stage_ == Stage::stopping)))
    return stage_ != before;
  stage_ = Stage::gone;
  tell_gateway(context, {has_worked_, true, std::string(node.last_problem)});
  context.notify(context.local(kinds::membership), DeclareAway{profile_.is_throwaway});
  return true;
}

}  // namespace souk
