#include "agents/census/ticker_agent.hpp"

#include <fmt/format.h>

#include "agents/protocol/guest_protocol.hpp"
#include "platform/net/topic_protocol.hpp"
#include "routing/cluster_path.hpp"

namespace souk {
namespace {

/// A round costs two packets a node, so a larger grid has fewer.
constexpr std::size_t nodes_in_quick_round = 256;
constexpr Duration quick_round = 1s;
constexpr Duration slow_round = 3s;
static_assert(slow_round < watch_lifetime);
constexpr int rounds_until_lost = 3;

std::string word_for_mover(Kind kind) {
  if (kind == kinds::request) return "request";
  if (kind == kinds::bank) return "bank";
  return kind == kinds::guest_host ? "user" : "task";
}

/// Empty for an agent that does nothing for other nodes.
std::string role_of(const AgentEntry& agent, const std::string& cluster) {
  if (agent.id.kind == kinds::bank) return "bank";
  if (agent.id.kind == kinds::cluster) return agent.remark.empty() ? "" : "leader";
  return fmt::format("router:{}", agent.id.serial == 0 ? "/" : ancestor_of(cluster, agent.id.serial));
}

}  // namespace

Readership::Fields TickerAgent::Condition::fields(const std::string& state_name) const {
  return {{"state", state_name},
          {"pause", pause},
          {"cpus", std::uint64_t{cpus}},
          {"gpus", std::uint64_t{gpus}},
          {"busy_gpus", std::uint64_t{busy_gpus}},
          {"roles", (roles_of_agents + roles_in_batch).erase(0, 1)}};
}

void TickerAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<AskEvents>(envelope,
                      [&](AskEvents call) { readers_.on(context, envelope.from, std::move(call)); });
  dispatch<SubscriptionsChanged>(envelope, [&](const SubscriptionsChanged& change) {
    readers_.set_subscribed(change.subscriptions > 0);
    if (!change.joined) return;
    for (auto& [id, node] : watched_) {
      node.told_condition = {};
      node.told_trade.reset();
      to_announce_.insert(id);
    }
  });
  const auto node = watched_.find(envelope.from.node);
  if (node == watched_.end()) return;
  dispatch<Quote, NodeReport, AgentList, AgentMoves>(envelope, [&](const auto& news) {
    on(context, node->second, news);
    to_announce_.insert(node->first);
  });
}

void TickerAgent::on(Context& /*context*/, Watched& node, const Quote& quote) { node.trade = quote.trade; }

void TickerAgent::on(Context& /*context*/, Watched& node, const NodeReport& report) {
  node.rounds_missed = 0;
  node.trade = report.trade;
  node.condition = {.state = report.state,
                    .cpus = report.capacity.cpus,
                    .gpus = report.capacity.gpus,
                    .busy_gpus = report.busy_gpus,
                    .pause = report.pause,
                    .roles_of_agents = node.condition.roles_of_agents,
                    .roles_in_batch = report.batch    ? " gateway"
                                      : node.is_pilot ? " pilot"
                                                      : ""};
}

void TickerAgent::on(Context& /*context*/, Watched& node, const AgentList& list) {
  std::string& roles = node.condition.roles_of_agents = "";
  for (const AgentEntry& agent : list.agents) {
    if (const std::string role = role_of(agent, node.subject.cluster); !role.empty()) roles += ' ' + role;
  }
}

void TickerAgent::on(Context& context, Watched& node, const AgentMoves& report) {
  const Roster& roster = context.roster();
  for (const AgentMove& move : report.moves) {
    readers_.mention_move(
        context, node.subject,
        {{"kind", word_for_mover(move.kind)},
         {"from", move.from ? roster.name_of(*move.from) : ""},
         {"count", move.count}},
        move.job ? fmt::format("{}@{}", move.job->serial, roster.name_of(move.job->origin)) : "",
        move.account);
  }
}

/// A node that has taken its leave, or has changed its name or cluster, counts as removed too.
void TickerAgent::drop_the_removed(Context& context) {
  std::erase_if(watched_, [&](const auto& entry) {
    const Member* member = context.roster().find(entry.first);
    const Readership::Subject& subject = entry.second.subject;
    if (member != nullptr && !member->removed && !member->away && member->name == subject.name &&
        member->group == subject.cluster)
      return false;
    readers_.mention(context, "node", subject, Condition().fields("removed"));
    readers_.forget(subject);
    return true;
  });
}

void TickerAgent::make_round(Context& context) {
  drop_the_removed(context);
  for (const NodeId id : context.roster().current()) {
    const Member& member = *context.roster().find(id);
    if (member.away) continue;
    Watched& node = watched_[id];
    node.subject = {member.name, member.group};
    node.is_pilot = member.pilot.has_value();
    if (node.rounds_missed < rounds_until_lost) {
      ++node.rounds_missed;
    } else {
      node.condition = {NodeState::lost, node.condition.state ? node.condition.cpus : member.cores};
      to_announce_.insert(id);
    }
    context.notify(address_at(id, kinds::witness), WatchMoves{});
    context.notify(address_at(id, kinds::container),
                   ListAgents{.of_kinds = {kinds::cluster, kinds::router, kinds::bank}});
    context.notify(address_at(id, kinds::resource), WatchPrice{});
    context.notify(address_at(id, kinds::resource), Inquiry{});
  }
}

void TickerAgent::announce(Context& context, Watched& node) {
  const std::optional<NodeState> state = node.condition.state;
  if (!state) return;
  if (std::exchange(node.told_condition, node.condition) != node.condition) {
    readers_.state(context, "node", node.subject, node.condition.fields(name_of(*state)));
    node.told_trade.reset();
  }
  if (state == NodeState::lost) return readers_.retract("price", node.subject);
  if (std::exchange(node.told_trade, node.trade) == node.trade) return;
  readers_.state(context, "price", node.subject,
                 {{"price", node.trade.price},
                  {"cpus", std::uint64_t{node.condition.cpus}},
                  {"busy", node.trade.busy},
                  {"bidders", std::uint64_t{node.trade.bidders}}});
}

void TickerAgent::settle(Context& context) {
  const bool is_large = context.roster().current().size() > nodes_in_quick_round;
  const bool is_read = !readers_.is_empty(context.now());
  if (is_read && context.every(is_large ? slow_round : quick_round, round_at_)) make_round(context);
  for (const NodeId id : std::exchange(to_announce_, {})) {
    if (const auto node = watched_.find(id); node != watched_.end()) announce(context, node->second);
  }
  readers_.settle(context);
  if (is_read) return;
  watched_.clear();
  readers_.forget_events();
  round_at_ = {};
}

}  // namespace souk
