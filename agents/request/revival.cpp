#include "agents/request/revival.hpp"

#include <algorithm>

#include "agents/protocol/placement_protocol.hpp"

namespace souk {
namespace {

constexpr Duration longest_asking_gap = 2s;
constexpr Duration commit_check_interval = 20ms;

}  // namespace

std::vector<Write> mark_as_restored(const JobId& job) {
  return {{make_key(job_tables::restored, job), pack(Revival::Mark{})}, {make_key(tables::awake, job), {}}};
}

void Revival::load(Context& context) {
  mark_ = context.records().get<Mark>(job_tables::restored, {});
  if (mark_ && context.roster().current().size() == 1) on(context, context.self(), Clearance{});
}

bool Revival::receive(Context& context, const Envelope& envelope) {
  bool is_own_bounce = false;
  dispatch<Undeliverable>(envelope, [&](const Undeliverable& bounce) {
    is_own_bounce = bounce.original == AskForCopy::type;
    if (is_own_bounce) note_answer(context, unpack<AskForCopy>(bounce.body));
  });
  return is_own_bounce || dispatch<AskForCopy, LaterCopy, Clearance>(
                              envelope, [&](const auto& message) { on(context, envelope.from, message); });
}

void Revival::on(Context& context, const Address& from, const AskForCopy& question) {
  if (from.node == context.node()) return note_answer(context, question);
  if (mark_ && mark_->later_home) return;
  // Of two restored copies, the one that has moved more often is the later.
  if (mark_ && std::pair(context.hops(), context.node()) < std::pair(question.hops, from.node))
    return give_way(context, from.node);
  context.notify(from, LaterCopy{question.hops});
}

void Revival::on(Context& context, const Address& from, const LaterCopy& answer) {
  if (answer.askers_hops == context.hops() && from.node != context.node()) give_way(context, from.node);
}

void Revival::on(Context& context, const Address& from, const Clearance& clearance) {
  if (!mark_ || mark_->is_cleared || from.node != context.node()) return;
  if (!clearance.waited_out && !unanswered(context).empty()) return;
  mark_->is_cleared = true;
  store(context);
}

void Revival::note_answer(Context& context, const AskForCopy& question) {
  if (!mark_ || question.hops != context.hops()) return;
  std::vector<NodeId>& answered = mark_->answered;
  if (std::ranges::binary_search(answered, question.asked)) return;
  answered.insert(std::ranges::upper_bound(answered, question.asked), question.asked);
  if (mark_->is_cleared) store(context);
}

void Revival::give_way(Context& context, NodeId later_home) {
  if (!mark_ || mark_->later_home) return;
  mark_->later_home = later_home;
  store(context);
  context.notify(context.local(kinds::broker), Withdraw{});
}

void Revival::store(Context& context) {
  if (holds_back() || !unanswered(context).empty()) return context.put(job_tables::restored, {}, *mark_);
  context.erase(job_tables::restored, {});
  mark_.reset();
}

std::vector<NodeId> Revival::unanswered(const Context& context) const {
  std::vector<NodeId> nodes = context.roster().current();
  std::erase_if(nodes, [&](NodeId node) {
    return node == context.node() || std::ranges::binary_search(mark_->answered, node);
  });
  return nodes;
}

bool Revival::may_be_stale(const Context& context) const {
  return holds_back() && (mark_->later_home || !unanswered(context).empty());
}

void Revival::settle(Context& context) {
  if (!mark_) return;
  if (mark_->later_home) {
    // Until the forwarding address is on disk, mail for a retired job would bounce.
    if (context.records().get<NodeId>(tables::forwards, {}) == mark_->later_home) return context.retire();
    context.put(tables::forwards, {}, *mark_->later_home);
    return context.wake_at(context.now() + commit_check_interval);
  }
  if (context.now() >= ask_at_) {
    const std::vector<NodeId> nodes = unanswered(context);
    if (nodes.empty() && mark_->is_cleared) return store(context);
    for (const NodeId node : nodes)
      context.notify({node, context.self().agent}, AskForCopy{node, context.hops()});
    if (!mark_->is_cleared) context.notify(context.local(kinds::desk), AskClearance{});
    ask_at_ = context.now() + gap_;
    gap_ = std::min(2 * gap_, longest_asking_gap);
  }
  context.wake_at(ask_at_);
}

}  // namespace souk
