#include "agents/census/witness_agent.hpp"

#include <algorithm>

#include "agents/protocol/guest_protocol.hpp"
#include "agents/request/job_records.hpp"

namespace souk {
namespace {

/// The first fields of a GuestArrival, which spare copying the agent's state.
struct GlimpseOfGuest {
  struct Head {
    Whereabouts place;
    std::string account;
    SOUK_FIELDS(place, account)
  };
  Head traveller;
  SOUK_FIELDS(traveller)
};

}  // namespace

void WitnessAgent::receive(Context& context, const Envelope& envelope) {
  if (envelope.holds<WatchMoves>()) watchers_[envelope.from] = context.now() + watch_lifetime;
}

AgentMove* WitnessAgent::count(const AgentId& agent, NodeId from) {
  const auto find = [&](const AgentMove& like) {
    return std::ranges::find_if(moves_, [&](const AgentMove& move) {
      return move.kind == like.kind && move.job == like.job && move.from == like.from;
    });
  };
  AgentMove move{.kind = agent.kind, .from = from, .count = 1};
  if (agent.kind != kinds::bank) move.job = job_of(agent);
  if (moves_.size() >= max_told_apart && find(move) == moves_.end()) move = {.kind = agent.kind, .count = 1};
  if (const auto known = find(move); known != moves_.end()) {
    ++known->count;
    return nullptr;
  }
  moves_.push_back(move);
  return move.job ? &moves_.back() : nullptr;
}

void WitnessAgent::observe_handoff(const Envelope& envelope) {
  dispatch<HandoffPage>(envelope, [&](const HandoffPage& page) {
    if (!page.agent) return;
    const bool is_job = page.id.agent.kind == kinds::request;
    expected_[page.id.agent] = is_job ? unarchive<JobState>(page.agent->state).account : "";
  });
  dispatch<HandoffCommit>(envelope, [&](const HandoffCommit& commit) {
    const auto agent = expected_.extract(commit.id.agent);
    if (!agent) return;
    if (AgentMove* move = count(agent.key(), envelope.from.node)) move->account = agent.mapped();
  });
}

void WitnessAgent::observe(const Envelope& envelope) try {
  if (watchers_.empty()) return;
  dispatch<Arrival>(envelope, [&](const Arrival& arrival) {
    if (arrival.agent.id.kind != kinds::task) return;
    if (AgentMove* move = count(arrival.agent.id, envelope.from.node))
      move->account = unarchive<Grant>(arrival.agent.state).recipe.needs.account;
  });
  if (envelope.holds<GuestArrival>()) {
    if (AgentMove* move = count(envelope.to.agent, envelope.from.node))
      move->account = unpack<GlimpseOfGuest>(envelope.body).traveller.account;
  }
  observe_handoff(envelope);
} catch (const DecodeError&) {
  // The container reports it, when it tries to deliver the same bytes.
}

void WitnessAgent::settle(Context& context) {
  if (watchers_.empty() || !context.every(watch_news_interval, report_at_)) return;
  std::erase_if(watchers_, [&](const auto& watcher) { return watcher.second < context.now(); });
  if (watchers_.empty()) expected_.clear();
  if (moves_.empty()) return;
  const AgentMoves report{std::exchange(moves_, {})};
  for (const auto& [ticker, until] : watchers_) context.notify(ticker, report);
}

}  // namespace souk
