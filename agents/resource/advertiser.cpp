#include "agents/resource/advertiser.hpp"

#include <fmt/format.h>

#include <cmath>

#include "agents/protocol/event_protocol.hpp"
#include "agents/protocol/guest_protocol.hpp"

namespace souk {
namespace {

/// However fast tasks come and go, news of it goes out no more often than this.
constexpr Duration news_interval = 50ms;
constexpr std::size_t max_buyers = 16'384;

bool differs_much(const Offer& left, const Offer& right) {
  return left.problem != right.problem || left.batch.has_value() != right.batch.has_value() ||
         left.affordable != right.affordable || left.capacity != right.capacity ||
         left.gpus_wanted_by_others != right.gpus_wanted_by_others ||
         std::abs(left.outlook.pace(left.capacity.cpus) - right.outlook.pace(right.capacity.cpus)) > 0.1 ||
         std::abs(left.rivals.rate - right.rivals.rate) > 0.1 * left.rivals.rate ||
         std::abs(left.wanted_by_others - right.wanted_by_others) >= 0.5 ||
         std::abs(left.price - right.price) > 0.1 * std::max(left.price, right.price);
}

}  // namespace

bool Advertiser::receive(Context& context, const Envelope& envelope) {
  if (paths_.receive(context, envelope)) return fit_changed_ = true;
  const auto on_query = [&](Query query) {
    const std::pair key(query.buyer, query.token);
    if (buyers_.size() >= max_buyers && !buyers_.contains(key)) return;
    tell_buyer(context, buyers_[key] = {std::move(query), context.now() + query_lifetime});
  };
  const auto on_watch = [&](const WatchPrice& /*watch*/) {
    watchers_[envelope.from].expires = context.now() + watch_lifetime;
  };
  return dispatch<Query>(envelope, on_query) || dispatch<WatchPrice>(envelope, on_watch);
}

void Advertiser::set_closure(std::string reason) {
  fit_changed_ |= reason != closure_;
  closure_ = std::move(reason);
}

void Advertiser::set_pause(std::string_view reason) {
  if (reason == pause_) return;
  pause_ = reason;
  note_fit();
}

void Advertiser::set_outlook(const HostOutlook& outlook) {
  outlook_ = outlook;
  note_trade();
}

std::optional<std::string> Advertiser::problem(Context& context, const Needs& needs, NodeId asker) {
  Labels labels = profile_.labels;
  std::erase_if(labels, [&](const auto& label) {
    return is_service_label(label) && !label.first.starts_with(service_label(needs.account, ""));
  });
  labels[name_label] = context.roster().own().name;
  if (std::string reason = misfit(needs.requirements, profile_.capacity, labels); !reason.empty())
    return reason;
  if (needs.requirements.cpus > 0 && !profile_.only_accounts.empty() &&
      !profile_.only_accounts.contains(needs.account)) {
    return fmt::format("takes only the tasks of {}", fmt::join(profile_.only_accounts, ", "));
  }
  if (!closure_.empty()) return closure_;
  if (!pause_.empty() && needs.requirements.cpus > 0) return pause_;
  return paths_.problem(context, needs, asker);
}

std::optional<Duration> Advertiser::time_left(Instant now) const {
  return closes_at_ == never ? std::nullopt : std::optional(std::max(closes_at_, now) - now);
}

std::optional<BatchState> Advertiser::batch_terms(Context& context, const Needs& needs, NodeId asker) {
  BatchState terms = gateway_->state_for(context, needs);
  if (!terms.problem.empty()) return terms;
  // What the gateway's host sees, its compute nodes may see too.
  std::optional<std::string> problem = closure_.empty() ? paths_.problem(context, needs, asker) : closure_;
  if (!problem) return std::nullopt;
  terms.problem = std::move(*problem);
  return terms;
}

/// A job that sets its own bids raises them to a floor if that serves its aim.
void Advertiser::quote_pilots(Context& context, const Query& query, Offer& offer) {
  std::optional<BatchState> terms = batch_terms(context, query.needs, query.buyer.node);
  if (terms && terms->problem.empty() &&
      (query.job != JobId{} || terms->is_paid_by(query.needs.requirements, query.bid)))
    offer.batch = std::move(terms);
}

void Advertiser::quote(const Query& query, Offer& offer) const {
  const Requirements& task = query.needs.requirements;
  const double weight = profile_.capacity.weight_of(task.cpus, task.memory);
  offer.wanted_by_others = enforcer_.cores_wanted(query.buyer.node);
  offer.price = enforcer_.price_with(query.needs.account, query.bid, weight);
  if (task.gpus > 0) offer.gpus_wanted_by_others = enforcer_.gpus_wanted(query.buyer.node);
  offer.outlook = outlook_;
  offer.floor = enforcer_.floor();
  offer.default_bid = enforcer_.default_bid(query.needs.account);
  const Rate bid = query.bid.value_or(offer.default_bid);
  offer.rivals = enforcer_.rivals_for(query.job, {bid, weight});
  if (query.job == JobId{}) offer.affordable = enforcer_.cores_within(bid);
}

/// The buyer sees a node of just the booked cores and their share of the memory, with no rival and no price.
void Advertiser::quote_booked(const Needs& needs, Offer& offer) const {
  const double cores = enforcer_.booked_cores(needs.account, needs.reservation);
  if (cores == 0) offer.problem = "has no cores for that reservation now";
  if (cores == 0) return;
  offer.capacity.memory = static_cast<std::uint64_t>(
      std::ceil(static_cast<double>(offer.capacity.memory) * cores / offer.capacity.cpus));
  offer.capacity.cpus = static_cast<std::uint32_t>(cores);
  offer.default_bid = enforcer_.default_bid(needs.account);
}

void Advertiser::tell_buyer(Context& context, Buyer& buyer) {
  const Query& query = buyer.query;
  std::optional<std::string> reason = problem(context, query.needs, query.buyer.node);
  if (!reason) return;
  Offer offer{.token = query.token,
              .problem = std::move(*reason),
              .capacity = profile_.capacity,
              .lease = profile_.lease,
              .way = query.way};
  if (offer.problem.empty())
    query.needs.reservation.empty() ? quote(query, offer) : quote_booked(query.needs, offer);
  offer.time_left = time_left(context.now());
  if (gateway_ != nullptr) quote_pilots(context, query, offer);
  if (!offer.problem.empty() && closure_.empty()) last_problem_ = offer.problem;
  if (buyer.told && !differs_much(*buyer.told, offer)) return;
  context.notify(query.buyer, offer);
  buyer.told = std::move(offer);
}

void Advertiser::tell_watchers(Context& context) {
  if (context.now() < watchers_quiet_until_) return context.wake_at(watchers_quiet_until_);
  watchers_lack_news_ = false;
  const Trade trade = enforcer_.trade();
  for (auto& [address, watcher] : watchers_) {
    if (std::exchange(watcher.told, trade) == trade) continue;
    context.notify(address, Quote{trade});
    watchers_quiet_until_ = context.now() + watch_news_interval;
  }
}

void Advertiser::settle(Context& context) {
  const Instant now = context.now();
  if (context.every(query_interval, expire_at_)) {
    const auto has_expired = [&](const auto& entry) { return entry.second.expires < now; };
    std::erase_if(buyers_, has_expired);
    std::erase_if(watchers_, has_expired);
    paths_.expire(now);
  }
  watchers_lack_news_ |= trade_changed_ && !watchers_.empty();
  if (watchers_lack_news_) tell_watchers(context);
  if (!fit_changed_ && !trade_changed_) return;
  if (!fit_changed_ && now < quiet_until_) return context.wake_at(quiet_until_);
  fit_changed_ = trade_changed_ = false;
  quiet_until_ = now + news_interval;
  for (auto& [key, buyer] : buyers_) tell_buyer(context, buyer);
}

}  // namespace souk
