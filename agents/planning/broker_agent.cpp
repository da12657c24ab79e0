#include "agents/planning/broker_agent.hpp"

#include "agents/job/limits.hpp"
#include "agents/protocol/booking_protocol.hpp"
#include "platform/codec/digest.hpp"

namespace souk {
namespace {

/// Each served pool costs a subscription on every node, and jobs from different directories are different
/// pools.
constexpr std::size_t max_served = 64;
constexpr Duration turn_length = 2s;
/// Offers stay at hand for this long after a pool's last job, so that the next starts without a search.
constexpr Duration linger = 60s;
constexpr Duration poll_interval = 30s;

AgentId lane_of(const JobId& job, std::uint64_t lane) { return {job.kind, job.origin, job.serial, lane}; }

}  // namespace

void BrokerAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<Demand, Enlist, Withdraw, Offer, Undeliverable, AskResting, AskSurvey, Shop, Unbooked>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void BrokerAgent::on(Context& context, const Address& from, Enlist terms) {
  const Lane lane = lane_of(from.agent, std::exchange(terms.lane, 0));
  lane == from.agent ? leave_all(context, lane) : leave(context, lane);
  const Token token = digest(pack(terms));
  if (lane == from.agent) {
    OpenJobs& open = open_jobs_[terms.needs.account];
    open.with_aims += terms.job != JobId{} ? 1 : 0;
    if (++open.all == limits::open_jobs_at_home)
      context.notify(context.local(kinds::desk), Crowding{true, terms.needs.account});
  }
  ++orders_.try_emplace(token, Order{Pool(std::move(terms), occupancies_)}).first->second.jobs;
  token_of_[lane] = token;
}

void BrokerAgent::on(Context& context, const Address& from, const Demand& demand) {
  const auto end = token_of_.lower_bound(lane_of(from.agent, ~0ULL));
  for (auto lane = token_of_.lower_bound(from.agent); lane != end; ++lane) {
    Order& order = orders_.at(lane->second);
    if (lane->first == from.agent) {
      order.pool.update(from.agent, demand, context.now());
    } else if (!demand.conduct.empty()) {
      order.pool.update(lane->first, {.conduct = demand.conduct}, context.now());
    }
    get_in_line(lane->second, order);
  }
}

void BrokerAgent::on(Context& /*context*/, const Address& from, const Shop& wish) {
  const auto lane = token_of_.find(lane_of(from.agent, wish.lane));
  if (lane == token_of_.end()) return;
  Order& order = orders_.at(lane->second);
  order.pool.shop(lane->first, wish);
  get_in_line(lane->second, order);
}

void BrokerAgent::leave(Context& context, const Lane& lane) {
  const auto entry = token_of_.extract(lane);
  if (!entry) return;
  Order& order = orders_.at(entry.mapped());
  order.pool.remove(lane);
  const Enlist& terms = order.pool.terms();
  if (lane.child == 0) {
    OpenJobs& open = open_jobs_[terms.needs.account];
    open.with_aims -= terms.job != JobId{} ? 1 : 0;
    if (open.all-- == limits::open_jobs_at_home)
      context.notify(context.local(kinds::desk), Crowding{false, terms.needs.account});
  }
  // No later job can use the offers of one that had them to itself.
  order.last_used = terms.job == JobId{} ? context.now() : context.now() - linger;
  if (--order.jobs == 0 && !order.discovery && !order.is_in_line) orders_.erase(entry.mapped());
}

void BrokerAgent::leave_all(Context& context, const JobId& job) {
  for (auto lane = token_of_.lower_bound(job); lane != token_of_.end() && lane_of(lane->first, 0) == job;) {
    leave(context, Lane(lane++->first));
  }
}

void BrokerAgent::on(Context& context, const Address& from, const Withdraw& /*withdrawal*/) {
  if (from.node != context.node() && token_of_.contains(from.agent))
    context.notify({context.node(), from.agent}, Struck{});
  leave_all(context, from.agent);
}

void BrokerAgent::on(Context& context, const Address& from, const Undeliverable& bounce) {
  if (bounce.original == Place::type) on(context, from, Withdraw{});
}

void BrokerAgent::on(Context& context, const Address& from, const Offer& offer) {
  const auto found = orders_.find(offer.token);
  if (found == orders_.end() || !found->second.discovery) return;
  found->second.pool.take_offer(from.node, offer, context.now());
  found->second.discovery->take_offer(from.node, offer, context.now());
}

void BrokerAgent::on(Context& /*context*/, const Address& /*from*/, const Unbooked& answer) {
  const auto found = orders_.find(answer.token);
  if (found != orders_.end() && found->second.discovery) found->second.discovery->drop_reservation();
}

void BrokerAgent::on(Context& context, const Address& from, const AskResting& question) {
  const auto token = token_of_.find(question.job);
  RestingNodes answer;
  const Pool* pool = token == token_of_.end() ? nullptr : &orders_.at(token->second).pool;
  if (pool != nullptr && acts_for(from, pool->terms().needs.account))
    answer = {pool->resting(context.now()), pool->stay_of(question.job)};
  context.notify(from, answer);
}

void BrokerAgent::on(Context& context, const Address& from, const AskSurvey& question) {
  send_survey(context, lane_of(from.agent, question.lane));
}

void BrokerAgent::send_survey(Context& context, const Lane& lane) {
  const JobId job = lane_of(lane, 0);
  if (!token_of_.contains(lane) || !token_of_.contains(job)) return;
  Order& order = orders_.at(token_of_.at(lane));
  get_in_line(token_of_.at(lane), order);
  Survey survey =
      order.pool.survey_for(lane, orders_.at(token_of_.at(job)).pool.cores_of(job), context.now());
  survey.jobs_with_aims = open_jobs_[order.pool.terms().needs.account].with_aims;
  survey.lane = static_cast<std::uint32_t>(lane.child);
  for (auto& [node, stall] : survey.stalls) stall.place.lease = std::min(stall.place.lease, lease_);
  context.notify({context.node(), job}, survey);
}

void BrokerAgent::on_restart_of(Context& context, NodeId node) {
  for (const Token token : served_) {
    Order& order = orders_.at(token);
    order.pool.drop_offer(node);
    if (order.discovery) order.discovery->ask(context, node);
  }
}

void BrokerAgent::get_in_line(Token token, Order& order) {
  if (!order.discovery && order.pool.wants_offers() && !std::exchange(order.is_in_line, true))
    line_.push_back(token);
}

void BrokerAgent::rotate(Context& context) {
  const Instant now = context.now();
  const bool is_contended = served_.size() + line_.size() > max_served;
  std::erase_if(served_, [&](Token token) {
    Order& order = orders_.at(token);
    const bool has_had_its_turn = !order.pool.wants_offers() || now >= order.served_since + turn_length;
    if (!(is_contended && has_had_its_turn) && (order.jobs > 0 || now < order.last_used + linger))
      return false;
    order.discovery.reset();
    order.pool.drop_all_offers();
    get_in_line(token, order);
    if (order.jobs == 0) orders_.erase(token);
    return true;
  });
  for (; !line_.empty() && served_.size() < max_served; line_.pop_front()) {
    Order& order = orders_.at(line_.front());
    order.is_in_line = false;
    order.served_since = now;
    const Enlist& terms = order.pool.terms();
    order.discovery.emplace(Query{context.self(), line_.front(), terms.needs, terms.bid, {}, terms.job});
    served_.push_back(line_.front());
  }
}

/// Returns true if anything was placed.
bool BrokerAgent::carry_out(Context& context, const Decisions& decisions) const {
  for (auto [job, place] : decisions.places) {
    place.lease = std::min(place.lease, lease_);
    context.notify({context.node(), job}, place);
  }
  for (const auto& [job, recall] : decisions.recalls) context.notify({context.node(), job}, recall);
  context.wake_at(decisions.review_at);
  return !decisions.places.empty();
}

void BrokerAgent::settle(Context& context) {
  rotate(context);
  if (!token_of_.empty() && context.every(poll_interval, poll_at_)) {
    // A job that has moved away says so, unless that word was lost.
    for (const auto& [lane, token] : token_of_) {
      if (lane.child == 0) context.notify({context.node(), lane}, Place{});
    }
  }
  if (context.now() < plan_at_) return context.wake_at(plan_at_);
  Duration pause{};
  // One pool at a time: the jobs answer what is placed, and the next pool plans on what they say.
  for (std::size_t turn = 0; turn < served_.size(); ++turn) {
    served_.push_back(served_.front());
    served_.pop_front();
    Order& order = orders_.at(served_.back());
    for (const Lane& lane : order.pool.take_shoppers_to_tell()) send_survey(context, lane);
    if (carry_out(context, order.pool.plan(context.now()))) return context.wake_at(context.now() + 10ms);
    if (order.discovery) order.discovery->settle(context, order.pool);
    pause = std::max(pause, order.pool.pause_between_plans());
  }
  plan_at_ = context.now() + pause;
}

}  // namespace souk
