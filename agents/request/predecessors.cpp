#include "agents/request/predecessors.hpp"

#include <fmt/format.h>

namespace souk {
namespace {

/// A job holds such a question back, and answers as soon as it has ended.
constexpr Duration holding_time = 3s;

}  // namespace

bool Predecessors::receive(Context& context, const Envelope& envelope) {
  bool is_own =
      dispatch<JobStatus>(envelope, [&](const JobStatus& status) { on(context, envelope.from, status); });
  dispatch<Undeliverable>(envelope, [&](const Undeliverable& bounce) {
    is_own = bounce.original == AskStatus::type;
    if (is_own) on_denial(context, envelope.from, unpack<AskStatus>(bounce.body).patience == 0s);
  });
  return is_own;
}

void Predecessors::give_up(const Context& context, const JobId& job, std::string_view why) {
  verdict_ = fmt::format("it was to run after job {}@{}, which {}", job.serial,
                         context.roster().name_of(job.origin), why);
  searches_.clear();
}

void Predecessors::on_denial(const Context& context, const Address& from, bool was_guess) {
  const auto search = searches_.find(from.agent);
  if (search == searches_.end() || state_.finished) return;
  if (!was_guess) return give_up(context, from.agent, "does not exist");
  if (!context.roster().is_removed(search->second.home)) return;
  std::set<NodeId>& denials = search->second.denials;
  denials.insert(from.node);
  if (std::ranges::all_of(context.roster().current(), [&](NodeId node) { return denials.contains(node); })) {
    give_up(context, from.agent, "was lost with its home");
  }
}

void Predecessors::on(Context& context, const Address& from, const JobStatus& status) {
  const auto search = searches_.find(status.job);
  if (search == searches_.end() || state_.finished) return;
  if (status.account != state_.account) return give_up(context, status.job, "does not exist");
  if (status.state == State::cancelled) return give_up(context, status.job, "was cancelled");
  if (status.state == State::failed) return give_up(context, status.job, "failed");
  search->second = {from.node};
  if (status.state != State::done) return;
  searches_.erase(search);
  for (std::size_t position = 0; position < spec_.after.size(); ++position) {
    if (spec_.after[position] == status.job) state_.predecessors_done.insert(position);
  }
  context.save();
}

/// Its trail may have ended with a node that is gone, so one that stays silent is looked for elsewhere too.
void Predecessors::ask(Context& context, const JobId& job) {
  Search& search = searches_.try_emplace(job, Search{job.origin}).first->second;
  const std::vector<NodeId>& nodes = context.roster().current();
  if (context.roster().is_removed(search.home)) {
    for (const NodeId node : nodes) context.notify({node, job}, AskStatus{});
    return;
  }
  context.notify({search.home, job}, AskStatus{holding_time});
  if (!std::exchange(search.was_answered, false))
    context.notify({nodes[context.random() % nodes.size()], job}, AskStatus{});
}

void Predecessors::settle(Context& context) {
  if (are_done() || !state_.doom.empty()) return;
  if (context.now() >= ask_at_ || searches_.empty()) {
    ask_at_ = context.now() + holding_time + 100ms;
    for (std::size_t position = 0; position < spec_.after.size(); ++position) {
      if (!state_.predecessors_done.contains(position)) ask(context, spec_.after[position]);
    }
  }
  context.wake_at(ask_at_);
}

}  // namespace souk
