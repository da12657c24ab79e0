#include "agents/booking/canvass.hpp"

namespace souk {
namespace {

constexpr std::size_t most_nodes = 512;
constexpr Duration repeat_interval = 100ms;

}  // namespace

Canvass::Canvass(Context& context, RequestCores request, std::set<NodeId>& silent, Duration patience)
    : request_(std::move(request)), silent_(silent), patience_(patience), began_(context.now()) {
  request_.token = context.random();
  const Roster& roster = context.roster();
  const Labels& labels = request_.needs.requirements.labels;
  // In a large grid: the node that is named, then those of the home's own cluster.
  std::multimap<int, NodeId> nodes;
  for (const NodeId node : roster.current()) {
    const Member& member = *roster.find(node);
    const bool is_named = labels.contains(name_label) && labels.at(name_label) == member.name;
    if (member.cores > 0) nodes.emplace(is_named ? 0 : member.group == roster.own().group ? 1 : 2, node);
  }
  for (const auto& [rank, node] : nodes) {
    if (awaited_.size() < most_nodes) awaited_.insert(node);
  }
}

void Canvass::on(const Context& context, NodeId node, const OfferCores& offer) {
  if (offer.token != request_.token || awaited_.erase(node) == 0) return;
  const Member& member = *context.roster().find(node);
  if (!offer.problem.empty()) return obstacles_.push_back(member.name + ' ' + offer.problem);
  offers_.push_back({{node, member.owner, member.group}, offer.tender});
}

bool Canvass::settle(Context& context) {
  const Instant now = context.now();
  const Instant deadline = began_ + (std::ranges::includes(silent_, awaited_) ? repeat_interval : patience_);
  if (awaited_.empty() || now >= deadline) {
    silent_.insert(awaited_.begin(), awaited_.end());
    return true;
  }
  if (now >= repeat_at_) {
    repeat_at_ = now + repeat_interval;
    for (const NodeId node : awaited_) context.notify(address_at(node, kinds::resource), request_);
  }
  context.wake_at(std::min(repeat_at_, deadline));
  return false;
}

CounterOffers Canvass::counter_offers(const Roster& roster) const {
  CounterOffers answer{
      pools().counter_offers(request_.slot, request_.needs.requirements.cpus, request_.until), obstacles_};
  for (const NodeId node : awaited_) answer.obstacles.push_back(roster.name_of(node) + " does not answer");
  for (const reservation::NodeOffer& offer : offers_) answer.bookable += offer.tender.limit;
  return answer;
}

}  // namespace souk
