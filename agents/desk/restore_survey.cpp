#include "agents/desk/restore_survey.hpp"

#include <algorithm>

#include "agents/protocol/grant_protocol.hpp"
#include "agents/protocol/market_protocol.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "agents/protocol/restore_protocol.hpp"
#include "platform/container/container_protocol.hpp"
#include "platform/membership/membership_protocol.hpp"

namespace souk {
namespace {

constexpr Duration asking_interval = 250ms;

}  // namespace

bool RestoreSurvey::receive(Context& context, const Envelope& envelope) {
  const Address& from = envelope.from;
  const auto on_question = [&](const AskClearance& /*question*/) { answer(context, from); };
  const auto on_own_offer = [&](const Offer& offer) {
    leases_end_at_ = std::min(leases_end_at_, context.now() + lease_and_margin(offer.lease));
  };
  const auto on_members = [&](const Members& roster) {
    findings_[from.node].has_named_members = true;
    for (const Member& member : roster.members) named_members_.insert(node_id_of(member.contact.key));
    context.notify(context.local(kinds::membership), roster);
  };
  const auto on_agents = [&](const AgentList& list) {
    std::set<JobId>& jobs = findings_[from.node].jobs_with_task_agents.emplace();
    for (const AgentEntry& agent : list.agents) {
      if (agent.id.kind == kinds::task) jobs.insert(job_of(agent.id));
    }
  };
  if (from.node != context.node())
    return dispatch<Members>(envelope, on_members) || dispatch<AgentList>(envelope, on_agents);
  return dispatch<AskClearance>(envelope, on_question) || dispatch<Offer>(envelope, on_own_offer);
}

void RestoreSurvey::answer(Context& context, const Address& job) {
  if (context.now() >= leases_end_at_) return context.notify(job, Clearance{true});
  if (is_clear(context.roster(), job.agent)) return context.notify(job, Clearance{});
  if (context.now() >= ask_at_) ask_around(context);
}

void RestoreSurvey::ask_around(Context& context) {
  ask_at_ = context.now() + asking_interval;
  if (leases_end_at_ == never) {
    // This node's offer names the longest lease that it gives.
    Query query;
    query.buyer = context.self();
    query.needs.requirements.cpus = 0;
    context.notify(context.local(kinds::resource), query);
  }
  for (const NodeId node : context.roster().current()) {
    if (node == context.node()) continue;
    const Findings& known = findings_[node];
    if (!known.has_named_members) context.notify(address_at(node, kinds::census), AskRoster{});
    if (!known.jobs_with_task_agents || !known.jobs_with_task_agents->empty())
      context.notify(address_at(node, kinds::container), ListAgents{});
  }
}

bool RestoreSurvey::is_clear(const Roster& roster, const JobId& job) const {
  const auto is_known = [&](NodeId node) { return roster.find(node) != nullptr; };
  const auto holds_nothing = [&](NodeId node) {
    const auto found = findings_.find(node);
    if (found == findings_.end()) return node == roster.self();
    const auto& [has_named_members, jobs] = found->second;
    return has_named_members && jobs && !jobs->contains(job);
  };
  return std::ranges::all_of(named_members_, is_known) &&
         std::ranges::all_of(roster.current(), holds_nothing);
}

}  // namespace souk
