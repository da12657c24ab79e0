#include "agents/guest/guide.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/planning/discovery.hpp"

namespace souk {
namespace {

/// Of the queries that keep the offers of known nodes fresh.
constexpr std::uint64_t standing_token = 0;
constexpr Duration first_round = 100ms;
constexpr Duration patience_with_search = 2s;
constexpr Duration patience_with_named_node = 10s;
constexpr std::size_t widest_search = 64;

using Offers = std::multimap<std::pair<double, double>, std::pair<NodeId, const Offer*>>;

/// The cheapest first, and of those the least crowded.
Offers ranked(const std::map<NodeId, Offer>& offers) {
  Offers willing;
  for (const auto& [node, offer] : offers) {
    if (offer.problem.empty())
      willing.insert({{offer.price, offer.rivals.demand / offer.capacity.cpus}, {node, &offer}});
  }
  return willing;
}

std::uint32_t nodes_on_sale(const Roster& roster) {
  const auto sells = [&](NodeId node) { return roster.find(node)->cores > 0; };
  return std::clamp<std::size_t>(std::ranges::count_if(roster.current(), sells), 1, widest_search);
}

}  // namespace

/// The job's `--require name=` says only where its agents start.
Needs Guide::needs_with(const Labels& labels) const {
  Needs needs = charter_.recipe.needs;
  needs.requirements.labels.erase(name_label);
  needs.requirements.labels.insert(labels.begin(), labels.end());
  return needs;
}

const Offer* Guide::standing_offer(Context& context, NodeId node) {
  Standing& standing = standings_[node];
  if (context.now() >= standing.ask_at) {
    standing.ask_at = context.now() + query_interval;
    // With a bid of nothing, the price is quoted as it stands.
    context.notify(
        address_at(node, kinds::resource),
        Query{context.self(), standing_token, needs_with({}), Rate{}, {}, job_of(context.self().agent)});
  }
  return standing.offer && context.now() < standing.heard_at + query_lifetime ? &*standing.offer : nullptr;
}

std::optional<Guide::Directions> Guide::seek_node(Context& context, const Lodger& lodger,
                                                  std::optional<Rate> bid) {
  const GuestMove& move = *lodger.wishes.move;
  const auto name = move.labels.find(name_label);
  const bool is_named = name != move.labels.end();
  if (is_named && move.labels.size() == 1 && nodes_by_name_.contains(name->second)) {
    const NodeId node = nodes_by_name_.at(name->second);
    const Offer* offer = standing_offer(context, node);
    if (offer != nullptr && offer->problem.empty() && offer->price <= move.max_price)
      return Directions{lodger.ticket, node};
  }
  if (is_named && context.roster().find(name->second) == nullptr)
    return Directions{lodger.ticket, {}, "there is no node " + name->second};
  const Needs needs = needs_with(move.labels);
  if (!std::ranges::includes(needs.requirements.labels, move.labels) ||
      std::ranges::any_of(move.labels, is_service_label)) {
    return Directions{lodger.ticket, {}, "no node has both those labels and the job's own"};
  }
  open(context, {Goal::node,
                 lodger.ticket,
                 {.needs = needs, .bid = bid},
                 is_named ? 1 : nodes_on_sale(context.roster()),
                 context.now() + (is_named ? patience_with_named_node : patience_with_search),
                 move.max_price});
  return std::nullopt;
}

void Guide::seek_prices(Context& context, const Lodger& lodger, std::optional<Rate> bid) {
  open(context, {Goal::prices,
                 lodger.ticket,
                 {.needs = needs_with({}), .bid = bid},
                 nodes_on_sale(context.roster()),
                 context.now() + patience_with_search});
}

void Guide::seek_service(Context& context, const Lodger& lodger, const std::string& service) {
  Search search;
  search.goal = Goal::service;
  search.ticket = lodger.ticket;
  search.query.needs.requirements.cpus = 0;
  search.query.needs.requirements.labels[service_label(lodger.account, service)] = "";
  search.query.needs.account = lodger.account;
  search.give_up_at = context.now() + lodger.wishes.sought.at(service);
  search.service = service;
  open(context, std::move(search));
}

void Guide::open(Context& context, Search search) {
  const std::uint64_t token = context.random() | 1;
  search.query.buyer = context.self();
  search.query.token = token;
  searches_[token] = std::move(search);
}

bool Guide::receive(Context& context, const Envelope& envelope) {
  return dispatch<Offer, ServiceProvider>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void Guide::on(Context& context, const Address& from, Offer offer) {
  if (offer.token == standing_token) {
    standings_[from.node].offer = std::move(offer);
    standings_[from.node].heard_at = context.now();
  } else if (const auto found = searches_.find(offer.token); found != searches_.end()) {
    Search& search = found->second;
    if (search.goal == Goal::service && offer.problem.empty()) {
      context.notify(address_at(from.node, kinds::service_directory),
                     AskProvider{offer.token, search.query.needs.requirements.labels.begin()->first});
    }
    if (search.goal != Goal::service) search.offers[from.node] = std::move(offer);
  }
}

void Guide::on(Context& /*context*/, const Address& /*from*/, const ServiceProvider& answer) {
  const auto search = searches_.extract(answer.token);
  Lodger* lodger = search ? lodgers_.find(search.mapped().ticket) : nullptr;
  if (lodger == nullptr) return;
  lodger->wishes.sought.erase(search.mapped().service);
  lodger->mail.events.push_back({agent_abi::EventKind::found, answer.provider, search.mapped().service});
  lodgers_.touch(*lodger);
}

void Guide::conclude(const Context& context, const Search& search, Lodger& lodger) {
  GuestEvent event{search.goal == Goal::prices ? agent_abi::EventKind::prices : agent_abi::EventKind::missing,
                   {},
                   search.service};
  for (const auto& [rank, seller] : ranked(search.offers))
    event.quotes.push_back(
        {context.roster().name_of(seller.first), rank.first, seller.second->capacity.cpus});
  if (search.goal == Goal::prices) lodger.wishes.prices = false;
  if (search.goal == Goal::service) lodger.wishes.sought.erase(search.service);
  lodger.mail.events.push_back(std::move(event));
  lodgers_.touch(lodger);
}

bool Guide::advance(Context& context, Search& search, std::vector<Directions>& found) {
  Lodger* lodger = lodgers_.find(search.ticket);
  if (lodger == nullptr) return true;
  const Instant now = context.now();
  const Offers offers = ranked(search.offers);
  const bool is_named = search.query.needs.requirements.labels.contains(name_label);
  const bool is_complete = (is_named ? search.offers.size() : offers.size()) >= search.reach;
  const bool has_match =
      !offers.empty() && (search.goal == Goal::prices || offers.begin()->first.first <= search.max_price);
  if (!is_complete && now < search.round_ends_at) return false;
  if (!is_complete && !has_match && (now < search.give_up_at || search.round == 0s)) {
    search.round = std::clamp(2 * search.round, first_round, 5 * first_round);
    search.round_ends_at = now + search.round;
    send_out(context, {search.query, search.reach,
                       static_cast<std::uint64_t>(context.wall().time_since_epoch().count())});
    return false;
  }
  if (search.goal != Goal::node) {
    conclude(context, search, *lodger);
  } else if (has_match) {
    const NodeId node = offers.begin()->second.first;
    nodes_by_name_[context.roster().name_of(node)] = node;
    standing_offer(context, node);
    found.push_back({search.ticket, node});
  } else if (is_named && offers.empty()) {
    found.push_back({search.ticket,
                     {},
                     fmt::format("node {} {}", search.query.needs.requirements.labels.at(name_label),
                                 is_complete ? search.offers.begin()->second.problem : "does not answer")});
  } else {
    found.push_back({search.ticket, {}, "no node matches"});
  }
  return true;
}

std::vector<Guide::Directions> Guide::settle(Context& context) {
  std::vector<Directions> found;
  for (auto search = searches_.begin(); search != searches_.end();) {
    if (advance(context, search->second, found)) {
      search = searches_.erase(search);
    } else {
      context.wake_at(search++->second.round_ends_at);
    }
  }
  return found;
}

}  // namespace souk
