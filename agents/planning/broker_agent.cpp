#include "agents/planning/broker_agent.hpp"

#include "agents/job/limits.hpp"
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

}  // namespace

void BrokerAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<Demand, Enlist, Withdraw, Offer, Undeliverable, AskResting>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void BrokerAgent::on(Context& context, const Address& from, Enlist terms) {
  if (token_of_.contains(from.agent)) on(context, from, Withdraw{});
  const Token token = digest(pack(terms));
  Pool pool(terms.needs.requirements, occupancies_);
  ++accounts_.try_emplace(token, Account{std::move(terms), std::move(pool)}).first->second.jobs;
  token_of_[from.agent] = token;
  if (token_of_.size() == limits::open_jobs_at_home)
    context.notify(context.local(kinds::desk), Crowding{true});
}

void BrokerAgent::on(Context& context, const Address& from, const Demand& demand) {
  const auto token = token_of_.find(from.agent);
  if (token == token_of_.end()) return;
  Account& account = accounts_.at(token->second);
  account.pool.update(from.agent, demand, context.now());
  get_in_line(token->second, account);
}

void BrokerAgent::on(Context& context, const Address& from, const Withdraw& /*withdrawal*/) {
  const auto entry = token_of_.extract(from.agent);
  if (!entry) return;
  if (from.node != context.node()) context.notify({context.node(), from.agent}, Struck{});
  Account& account = accounts_.at(entry.mapped());
  account.pool.remove(from.agent);
  account.last_used = context.now();
  if (--account.jobs == 0 && !account.discovery && !account.is_in_line) accounts_.erase(entry.mapped());
  if (token_of_.size() + 1 == limits::open_jobs_at_home)
    context.notify(context.local(kinds::desk), Crowding{false});
}

void BrokerAgent::on(Context& context, const Address& from, const Undeliverable& bounce) {
  if (bounce.original == Place::type) on(context, from, Withdraw{});
}

void BrokerAgent::on(Context& context, const Address& from, const Offer& offer) {
  const auto found = accounts_.find(offer.token);
  if (found != accounts_.end() && found->second.discovery)
    found->second.pool.take_offer(from.node, offer, context.now());
}

void BrokerAgent::on(Context& context, const Address& from, const AskResting& question) {
  const auto token = token_of_.find(question.job);
  RestingNodes answer;
  if (token != token_of_.end()) answer.nodes = accounts_.at(token->second).pool.resting(context.now());
  context.notify(from, answer);
}

void BrokerAgent::on_restart_of(Context& context, NodeId node) {
  for (const Token token : served_) {
    Account& account = accounts_.at(token);
    account.pool.drop_offer(node);
    if (account.discovery) account.discovery->ask(context, node);
  }
}

void BrokerAgent::get_in_line(Token token, Account& account) {
  if (!account.discovery && account.pool.wants_offers() && !std::exchange(account.is_in_line, true))
    line_.push_back(token);
}

void BrokerAgent::rotate(Context& context) {
  const Instant now = context.now();
  const bool is_contended = served_.size() + line_.size() > max_served;
  std::erase_if(served_, [&](Token token) {
    Account& account = accounts_.at(token);
    const bool has_had_its_turn = !account.pool.wants_offers() || now >= account.served_since + turn_length;
    if (!(is_contended && has_had_its_turn) && (account.jobs > 0 || now < account.last_used + linger))
      return false;
    account.discovery.reset();
    account.pool.drop_all_offers();
    get_in_line(token, account);
    if (account.jobs == 0) accounts_.erase(token);
    return true;
  });
  for (; !line_.empty() && served_.size() < max_served; line_.pop_front()) {
    Account& account = accounts_.at(line_.front());
    account.is_in_line = false;
    account.served_since = now;
    account.discovery.emplace(Query{context.self(), line_.front(), account.terms.needs, account.terms.bid});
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
    for (const auto& [job, token] : token_of_) context.notify({context.node(), job}, Place{});
  }
  // One pool at a time: the jobs answer what is placed, and the next pool plans on what they say.
  for (std::size_t turn = 0; turn < served_.size(); ++turn) {
    served_.push_back(served_.front());
    served_.pop_front();
    Account& account = accounts_.at(served_.back());
    if (carry_out(context, account.pool.plan(context.now()))) return context.wake_at(context.now() + 10ms);
    if (account.discovery) account.discovery->settle(context, account.pool);
  }
}

}  // namespace souk
