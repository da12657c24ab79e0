#include "agents/resource/resource_agent.hpp"

#include "agents/protocol/guest_protocol.hpp"
#include "platform/core/version.hpp"

namespace souk {
namespace {

constexpr Table drain_table{first_agent_table};
constexpr Duration inquiry_patience = 1s;

/// One account must not learn of another's services.
Labels without_services(Labels labels) {
  std::erase_if(labels, is_service_label);
  return labels;
}

}  // namespace

void ResourceAgent::start(Context& context) {
  drain_ = context.records().get<SetDrain>(drain_table, {}).value_or(SetDrain{});
  lookout_.start(context);
  booked_.load(context.records());
  apply_drain(context);
}

void ResourceAgent::receive(Context& context, const Envelope& envelope) {
  if (pricing_.follow_roster(context)) advertiser_.note_trade();
  if (lookout_.receive(context, envelope)) return advertiser_.set_outlook(lookout_.outlook());
  const bool handled =
      dispatch<Claim, Release, Inquiry, SetDrain, HomesLeft, ShutDown, RequestCores, CommitCores>(
          envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
  dispatch<ShowService>(envelope, [&](const ShowService& service) {
    if (service.is_here) profile_.labels[service.label] = "";
    if (!service.is_here) profile_.labels.erase(service.label);
    registered_.reset();
  });
  if (!handled) advertiser_.receive(context, envelope);
}

void ResourceAgent::on(Context& context, const Address& from, const Claim& claim) {
  const bool fits = misfit({claim.cpus, claim.memory}, profile_.capacity, {}).empty();
  const bool welcome = fits && is_on_sale();
  Claim honoured = claim;
  if (!welcome) honoured.waiting = 0;
  if (enforcer_.claim(from.agent, honoured, context.now()) && !welcome)
    context.notify(from, Vacate{true, shutting_down_});
  if (const auto bill = enforcer_.till().take_bill(from.agent)) context.notify(from, *bill);
  advertiser_.note_trade();
}

void ResourceAgent::on(Context& context, const Address& from, const Release& /*release*/) {
  enforcer_.release(from.agent, context.now());
  advertiser_.note_trade();
}

void ResourceAgent::on(Context& context, const Address& from, Inquiry inquiry) {
  inquiries_.push_back({from, std::move(inquiry), context.now()});
}

void ResourceAgent::on(Context& context, const Address& from, const SetDrain& order) {
  drain_ = order;
  context.put(drain_table, {}, drain_);
  context.send(from, Agreed{});
  apply_drain(context);
}

void ResourceAgent::on(Context& /*context*/, const Address& /*from*/, const HomesLeft& homes) {
  homes_ = homes;
}

void ResourceAgent::on(Context& context, const Address& from, const ShutDown& /*order*/) {
  shutting_down_ = true;
  if (from.agent.kind == kinds::client) context.notify(from, Agreed{});
  apply_drain(context);
}

void ResourceAgent::on(Context& context, const Address& from, const RequestCores& request) {
  booked_.on(context, from, request, lookout_.outlook().reliability);
}

void ResourceAgent::on(Context& context, const Address& from, const CommitCores& order) {
  booked_.on(context, from, order, drain_.draining);
}

void ResourceAgent::apply_drain(Context& context) {
  advertiser_.set_closure(shutting_down_ ? "is stopping" : drain_.draining ? "is drained" : "");
  homes_ = {.moving = drain_.draining};
  context.notify(context.local(kinds::desk), drain_);
  if (is_on_sale()) return;
  for (const AgentId& agent : enforcer_.agents()) {
    context.notify({context.node(), agent}, Vacate{drain_.now || shutting_down_, shutting_down_});
  }
}

bool ResourceAgent::try_to_answer(Context& context, const OpenInquiry& open) {
  std::optional<std::string> problem = "";
  if (open.inquiry.needs) problem = advertiser_.problem(context, *open.inquiry.needs, open.from.node);
  if (!problem && context.now() < open.since + inquiry_patience) {
    context.wake_at(open.since + inquiry_patience);
    return false;
  }
  const NodeState when_draining = is_vacant() && !homes_.moving ? NodeState::drained : NodeState::draining;
  context.notify(
      open.from,
      NodeReport{.token = open.inquiry.token,
                 .state = drain_.draining ? when_draining : NodeState::up,
                 .capacity = profile_.capacity,
                 .labels = without_services(profile_.labels),
                 .trade = enforcer_.trade(),
                 .version = release_version,
                 .problem = problem.value_or("is still looking for the job's directory"),
                 .homes = homes_.jobs,
                 .floor = profile_.floor_price.value_or(0),
                 .default_bid = enforcer_.default_bid(open.inquiry.needs ? open.inquiry.needs->account : ""),
                 .outlook = lookout_.outlook()});
  return true;
}

void ResourceAgent::keep_registered(Context& context) {
  const Capacity& capacity = profile_.capacity;
  const auto free_cores = static_cast<std::uint32_t>(std::max(0.0, capacity.cpus - enforcer_.cores_wanted()));
  const auto terms = is_on_sale() && capacity.cpus > 0
                         ? std::optional(std::pair(free_cores, enforcer_.trade().price))
                         : std::nullopt;
  if (std::exchange(registered_, terms) == terms) return;
  Register registration;
  if (terms) {
    registration.summary = Summary::of_node({capacity.cpus, capacity.memory}, profile_.labels);
    std::tie(registration.summary.free_cores, registration.summary.lowest_price) = *terms;
  }
  context.notify(context.local(kinds::cluster), registration);
}

void ResourceAgent::settle(Context& context) {
  if (pricing_.follow_roster(context)) advertiser_.note_trade();
  booked_.settle(context);
  if (pricing_.follow_demand(context)) advertiser_.note_trade();
  for (const auto& [agent, allotment] : enforcer_.allot(context.now())) {
    context.notify({context.node(), agent}, allotment);
  }
  context.wake_at(enforcer_.deadline());
  pricing_.tell_agents(context);
  std::erase_if(inquiries_, [&](const OpenInquiry& open) { return try_to_answer(context, open); });
  advertiser_.settle(context);
  lookout_.settle(context);
  keep_registered(context);
}

}  // namespace souk
