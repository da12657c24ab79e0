#include "agents/census/readership.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/net/topic_protocol.hpp"

namespace souk {
namespace {

constexpr Duration longest_hold = 2s;
/// A caller counts as a reader for this long.
constexpr Duration caller_lifetime = 5s;
constexpr std::ptrdiff_t max_held_for_account = 64;
constexpr std::size_t max_prefix = 1024;

std::string topic_of(const std::string& sort, const Readership::Subject& node) {
  return fmt::format("{}/{}/{}", sort, node.cluster, node.name);
}

}  // namespace

void Readership::on(Context& context, const Address& from, AskEvents question) {
  if (question.prefix.size() > max_prefix)
    return context.notify(from, Refusal{true, "no topic is that long"});
  if (run_ == 0) run_ = context.random() | 1;
  called_until_ = context.now() + caller_lifetime;
  const auto is_theirs = [&](const HeldCall& call) { return call.caller.agent.child == from.agent.child; };
  if (std::ranges::count_if(calls_, is_theirs) >= max_held_for_account)
    return context.notify(from, Refusal{false, "your account has too many readers of events; stop some"});
  const Instant until = context.now() + std::clamp(question.patience, Duration(0), longest_hold);
  calls_.push_back({from, std::move(question), until});
}

GridEvents Readership::events_for(const Context& context, const HeldCall& call) const {
  const EventCursor& after = call.question.after;
  const bool is_new = after.run != run_;
  GridEvents answer{.cursor = {run_, board_.position()}};
  const auto take = [&](const Notice& notice) {
    if (!notice.event.topic.starts_with(call.question.prefix)) return;
    const bool is_theirs = !notice.private_payload.empty() && acts_for(call.caller, notice.account);
    answer.events.push_back({notice.event.topic, is_theirs ? notice.private_payload : notice.event.payload});
  };
  is_new ? board_.read_pinned_since(0, take) : board_.read_since(after.position, take);
  if (!is_new && !board_.has_unpinned_since(after.position)) return answer;
  std::vector<std::string>& names = answer.nodes.emplace();
  for (const auto& [node, member] : context.roster().members()) {
    if (!member.removed && !member.away) names.push_back(member.name);
  }
  return answer;
}

bool Readership::try_to_answer(Context& context, HeldCall& call) const {
  const GridEvents answer = events_for(context, call);
  if (answer.events.empty() && !answer.nodes && context.now() < call.until) {
    call.question.after = answer.cursor;
    context.wake_at(call.until);
    return false;
  }
  context.notify(call.caller, answer);
  return true;
}

void Readership::settle(Context& context) {
  for (auto call = calls_.begin(); call != calls_.end();)
    call = try_to_answer(context, *call) ? calls_.erase(call) : std::next(call);
}

void Readership::forget_events() {
  board_ = {};
  run_ = 0;
}

void Readership::forget(const Subject& node) {
  for (const std::string sort : {"price", "node", "agent"}) {
    retract(sort, node);
    counts_by_topic_.erase(topic_of(sort, node));
  }
}

/// Adds the fields that every event has, and returns its topic.
std::string Readership::stamp(const Context& context, const std::string& sort, const Subject& node,
                              Fields& fields) {
  std::string topic = topic_of(sort, node);
  fields.insert(fields.begin(), {{"node", node.name}, {"cluster", node.cluster}});
  fields.emplace_back("seq", ++counts_by_topic_[topic]);
  fields.emplace_back("time", in_seconds(context.wall().time_since_epoch()));
  return topic;
}

void Readership::publish(Context& context, const Notice& notice) const {
  if (!is_subscribed_) return;
  const bool is_owners = !notice.private_payload.empty() && notice.account == context.roster().own().owner;
  context.notify(context.local(kinds::topic),
                 Publish{notice.event.topic, is_owners ? notice.private_payload : notice.event.payload});
}

void Readership::state(Context& context, const std::string& sort, const Subject& node, Fields fields) {
  std::string topic = stamp(context, sort, node, fields);
  Notice notice{{std::move(topic), pack_plain_map(fields)}};
  publish(context, notice);
  board_.pin(sort + '/' + node.name, std::move(notice));
}

void Readership::mention(Context& context, const std::string& sort, const Subject& node, Fields fields) {
  std::string topic = stamp(context, sort, node, fields);
  Notice notice{{std::move(topic), pack_plain_map(fields)}};
  publish(context, notice);
  board_.add(std::move(notice));
}

void Readership::mention_move(Context& context, const Subject& node, Fields fields, const std::string& job,
                              const std::string& account) {
  std::string topic = stamp(context, "agent", node, fields);
  PlainValue& shown_job = fields.emplace_back("job", "").second;
  Notice notice{{std::move(topic), pack_plain_map(fields)}, account};
  shown_job = job;
  notice.private_payload = pack_plain_map(fields);
  publish(context, notice);
  board_.add(std::move(notice));
}

}  // namespace souk
