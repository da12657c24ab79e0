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
  node.condition.state = report.state;
  node.condition.cpus = report.capacity.cpus;
}

void TickerAgent::on(Context& /*context*/, Watched& node, const AgentList& list) {
  std::vector<std::string> roles;
  for (const AgentEntry& agent : list.agents) {
    if (std::string role = role_of(agent, node.subject.cluster); !role.empty())
      roles.push_back(std::move(role));
  }
  node.condition.roles = fmt::to_string(fmt::join(roles, " "));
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

/// A node that has changed its name or cluster is removed too, and comes again under the new ones.
void TickerAgent::drop_the_removed(Context& context) {
  std::erase_if(watched_, [&](const auto& entry) {
    const Member* member = context.roster().find(entry.first);
    const Readership::Subject& subject = entry.second.subject;
    if (member != nullptr && !member->removed && member->name == subject.name &&
        member->group == subject.cluster)
      return false;
    readers_.mention(context, "node", subject,
                     {{"state", "removed"}, {"cpus", std::uint64_t{0}}, {"roles", ""}});
    readers_.forget(subject);
    return true;
  });
}

void TickerAgent::make_round(Context& context) {
  drop_the_removed(context);
  for (const NodeId id : context.roster().current()) {
    const Member& member = *context.roster().find(id);
    Watched& node = watched_[id];
    node.subject = {member.name, member.group};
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
  const auto& [state, cpus, roles] = node.condition;
  if (!state) return;
  if (std::exchange(node.told_condition, node.condition) != node.condition) {
    readers_.state(context, "node", node.subject,
                   {{"state", name_of(*state)}, {"cpus", std::uint64_t{cpus}}, {"roles", roles}});
    node.told_trade.reset();
  }
  if (state == NodeState::lost) return readers_.retract("price", node.subject);
  if (std::exchange(node.told_trade, node.trade) == node.trade) return;
  readers_.state(context, "price", node.subject,
                 {{"price", node.trade.price},
                  {"cpus", std::uint64_t{cpus}},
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
